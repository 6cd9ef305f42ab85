"""A view names the right memory, and is checked against its own extents."""

import numpy as np
import pytest
from arithmetic import wrap
from device import address_of, to_device, to_host
from numpy.testing import assert_array_equal
from samples import LONG, whole

N = 45


def digest(a):
    result = len(a)
    for value in a.tolist():
        result = wrap(result * 3 + value)
    return result


def cuts_up_to(extent):
    return np.sort(whole((N, 2), low=0, high=extent + 1))


def test_rows_columns_and_slices(m):
    a, cuts, out = whole((N, 6, 5)), cuts_up_to(6), np.zeros((5, N), "i4")
    m.slices(a, cuts, out)
    for plane, (low, high), results in zip(a, cuts, out.T.tolist(), strict=True):
        views = (plane[low:high, 2], plane[low % 6], a[:, 1, high % 5], plane[2:5, 3])
        assert results == [*map(digest, views), (high - low) * 10 + 5]


def test_writing_through_a_slice(m):
    cuts, out, x = cuts_up_to(9), np.zeros((N, 9), "i4"), np.arange(9)
    m.fill_spans(cuts, out)
    assert_array_equal(out, ((cuts[:, :1] <= x) & (x < cuts[:, 1:])) * np.arange(1, N + 1)[:, None])


def test_a_slice_is_checked_against_its_own_extent(m):
    a, out = whole(50), np.zeros(20, "i4")
    m.read_slice(a, 30, 50, out)
    assert_array_equal(out, a[30:])
    with m.faulting("part[i]", "index 19 is out of bounds for axis 0 of 'part' (extent 19)"):
        m.read_slice(a, 3, 22, out)


@pytest.mark.parametrize(("low", "high"), [(-1, 30), (30, 51), (25, 4), (-(2**31), 2**31 - 1)])
def test_a_slice_must_lie_in_its_array(m, low, high):
    with m.faulting("a[low..high];", "out of bounds for axis 0 of 'a' (extent 50)"):
        m.read_slice(whole(50), low, high, np.zeros(20, "i4"))


@pytest.mark.parametrize("rows", [2, 5])
def test_each_point_chooses_its_arrays(m, rows):
    which, a, b = whole(N, low=0, high=3), whole(4, seed=1), whole((rows, 7), seed=2)
    even, odd = np.zeros(N, "i4"), np.zeros(N, "i4")
    m.choose(which, a, b, even, odd)
    expected = np.array([digest(source) + source[1] + 1 for source in (a, b[1], b[:, 2])])[which]
    assert_array_equal([even, odd], [expected * (which != 1), expected * (which == 1)])


def test_a_function_checks_the_shapes_that_it_names(m):
    out = np.zeros((), "i4")
    m.agree(np.array([3, 4], "i4"), np.array([5, 6], "i4"), out)
    assert out == 18
    with m.faulting("inner(a, b)", "extent"):
        m.agree(whole(2), whole(3), out)


def test_each_point_reads_its_own_image(m):
    shapes = [(3, 5), (17, 2), (1, 1), (8, 33)]
    images = [whole((*shape, 3), "u1", 0, 256, seed) for seed, shape in enumerate(shapes)]
    copies = [to_device(image) for image in images]
    table = np.array([(address_of(copy), *copy.shape[:2]) for copy in copies], m.raw.dtype("Image"))
    at = np.array([(k % 4, k * 5 % shapes[k % 4][0], k * 7 % shapes[k % 4][1]) for k in range(N)], "i4")
    out = np.zeros((N, 3), "u1")
    m.sample(table, at, out)
    assert_array_equal(out, [images[k][y, x] for k, y, x in at])
    at[20] = (1, 3, 2)
    with m.faulting("pixels[at", "index 2 is out of bounds for axis 1 of 'pixels' (extent 2)"):
        m.sample(table, at, out)
    table["height"][0] = -1
    with m.faulting("let pixels", "negative"):
        m.sample(table, at[:1], out[:1])


def test_adding_through_views_that_coincide_loses_nothing(m):
    cells, i = to_device(np.zeros(9, "i8")), np.arange(LONG)
    m.scatter(address_of(cells) + np.array([0, 32, 8], "u8"), 5, LONG)
    assert_array_equal(to_host(cells), np.bincount(np.array([0, 4, 1])[i % 3] + i // 3 % 5, i))


def test_views_may_overlap(m):
    a, b, seen = to_device(np.zeros(N, "i4")), to_device(np.zeros(N, "i4")), np.zeros(N, "i4")
    m.overlap(address_of(a), address_of(b), seen)
    assert_array_equal([to_host(a), seen], [[11] * N, [2] * N])
    m.overlap(address_of(a), address_of(a), seen)
    assert_array_equal([to_host(a), seen], [[12] * N, [12] * N])


def test_a_view_of_another_type_may_overlap_an_argument(once):
    start = whole(N, "f4")
    a, seen = start.copy(), np.zeros(N, "f4")
    once.through_own_address(a, seen)
    assert_array_equal([a, seen], [-start, -2 * start])


def test_the_address_of_a_slice_follows_the_strides(once):
    a, out = to_device(np.zeros((N, 10), "i2")), to_device(np.zeros(N, "u8"))
    for step in (1, 2):
        once.raw.addresses(a[:, ::step], out)
        assert_array_equal(to_host(out), address_of(a) + 20 * np.arange(N) + 4 * step)


def test_bf16_in_memory(once):
    values = whole(N, "f4")
    bits = to_device((values.view("u4") >> 16).astype("u2"))
    once.double_halves(address_of(bits), N)
    assert_array_equal((to_host(bits).astype("u4") << 16).view("f4"), 2 * values)


def test_offsets_in_a_view_have_64_bits(m):
    last_row, out = to_device(whole(N, "u1", 0, 256)), np.zeros(N, "u1")
    m.far_apart(wrap(address_of(last_row) - 5 * 2**30, "u64"), 6, 2**30, out)
    assert_array_equal(out, to_host(last_row))
