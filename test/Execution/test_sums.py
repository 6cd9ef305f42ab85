"""`+=` never loses an update, however the compiler carries it out."""

import numpy as np
import pytest
from device import address_of, array_library, to_device, to_host
from numpy.testing import assert_array_equal
from samples import LONG, SHAPES, whole

SIZES = (1, 31, 257, 1025, LONG)


def test_all_points_add_to_one_element_of_each_type(m):
    for n in SIZES:
        v = whole(n, low=-5)
        sums, vectors = [np.ones(3, dtype) for dtype in ("i1", "u2", "i4", "i8", "f4", "f8")], np.ones((3, 3), "f4")
        m.whole_grid(v, *sums, vectors, 1)
        total = int(v.sum())
        for result, added in zip(sums, (total, -total, total, total << 32, -total, total), strict=True):
            assert_array_equal(result, np.array([1, 1 + added, 1]).astype(result.dtype))
        assert_array_equal(vectors - 1, [(0, 0, 0), (total, n, -2 * n), (0, 0, 0)])


def test_sums_of_half_floats(m):
    v = whole((13, 71), "f2", -1, 3)
    total, rows, columns = np.zeros((), "f2"), np.zeros(13, "f2"), np.zeros(71, "f2")
    m.halves(v, total, rows, columns)
    assert total == v.sum()
    assert_array_equal(rows, v.sum(1))
    assert_array_equal(columns, v.sum(0))


def test_points_share_rows_columns_and_diagonals(m):
    for h, w in (*SHAPES, (2, 70_001), (70_001, 2)):
        v, owners = whole((h, w)), whole(h, low=0, high=3)
        own, rows, columns = np.ones((h, w), "i4"), np.ones(h, "f4"), np.ones(w, "i2")
        groups, diagonals = np.zeros(3, "i8"), np.zeros(h + w, "i4")
        m.margins(v, owners, own, rows, columns, groups, diagonals)
        assert_array_equal(own, v + 1)
        assert_array_equal(rows, v.sum(1) + 1)
        assert_array_equal(columns, v.sum(0) + 1)
        assert_array_equal(groups, np.bincount(owners, v.sum(1), 3))
        assert_array_equal(diagonals, np.bincount(np.indices((h, w)).sum(0).ravel(), v.ravel(), h + w))


def test_sums_over_some_of_three_axes(m):
    for d, h, w in ((1, 1, 1), (3, 5, 7), (5, 9, 36), (40, 30, 67)):
        v, sums = whole((d, h, w)), [np.zeros(shape, "i4") for shape in (d, h, (d, w))]
        m.planes(v, *sums)
        for result, axes in zip(sums, ((1, 2), (0, 2), 1), strict=True):
            assert_array_equal(result, v.sum(axes))


def test_sums_along_and_across_a_short_axis(m):
    for n in SIZES:
        v, by_point, by_channel = whole((n, 3)), np.zeros(n, "i4"), np.zeros(3, "i4")
        m.channels(v, by_point, by_channel)
        assert_array_equal(by_point, v.sum(1))
        assert_array_equal(by_channel, v.sum(0))


@pytest.mark.parametrize("k", [1, 3, 1000])
def test_neighbours_collide(m, k):
    bins = whole(20_001, low=0, high=k)
    sums, matrices = [np.zeros(k, dtype) for dtype in ("u1", "i2", "u8", "f4")], np.zeros((k, 2, 2))
    m.collide(bins, *sums, matrices)
    counts = np.bincount(bins, minlength=k)
    for result, each in zip(sums, (3, -1, 2**33, 0.5), strict=True):
        assert_array_equal(result, (counts * each).astype(result.dtype))
    assert_array_equal(matrices, np.multiply.outer(counts, [[1, 2], [3, 4]]))


def test_indices_that_only_look_owned(m):
    for n in SIZES:
        out, halved, mirrored, wrapped, doubled = (np.zeros(size, "i4") for size in (n + 2, n, n, 256, 2))
        m.nearly_owned(out, halved, mirrored, wrapped, doubled)
        i = np.arange(n)
        assert_array_equal(out, np.convolve(np.ones(n), [1, 0, 10]))
        assert_array_equal(mirrored, 11)
        for result, bins in ((halved, i // 2), (wrapped, i % 256), (doubled, i % 2)):
            assert_array_equal(result, np.bincount(bins, minlength=len(result)))


def test_only_the_points_and_trips_that_reach_a_sum_add_to_it(m):
    for n in SIZES:
        v, total, steps, per_trip = whole(n), np.zeros((), "i4"), np.zeros(9, "i4"), np.zeros(5, "i4")
        m.in_branches_and_loops(v, total, steps, per_trip)
        assert total == np.where(v < 0, -1, v * (v - 1) // 2).sum()
        assert steps.tolist() == [(np.arange(n) & 3)[v > j].sum() * (j % 2 == 0) for j in range(9)]
        assert_array_equal(per_trip, v[v > 0].sum() * np.arange(5))


def test_a_point_sees_what_it_has_added(m):
    v, own, seen = whole(1025), np.ones(1025, "i4"), np.zeros(1025, "i4")
    counter, late = np.zeros((), "i4"), np.zeros((), "i4")
    m.read_back(v, own, seen, counter, late)
    assert_array_equal([own, seen], [v, v + 1])
    assert (counter, late) == (1025, 0)


def test_the_fields_of_a_struct_are_shared_differently(m):
    v, tallies = whole(20_001), np.zeros(20_001, m.raw.dtype("Tally"))
    m.fields(v, tallies)
    assert_array_equal(tallies["count"], [20_001 % 256] + [0] * 20_000)
    assert_array_equal(tallies["sum"], np.bincount(np.arange(len(v)) // 4, v, len(v)))
    assert_array_equal(tallies["own"], v)


@pytest.mark.parametrize("shift", [0, 1, 64])
def test_arguments_that_overlap(once, shift):
    cells, expected = to_device(np.zeros(LONG + shift, "i4")), np.zeros(LONG + shift)
    once.raw.two_arrays(cells[:LONG], cells[shift:], cells[5:6].reshape(()))
    expected[:LONG] += 1
    expected[shift:] += 10
    expected[5] += 100 * LONG
    assert_array_equal(to_host(cells), expected)


def test_a_stride_of_zero_makes_all_points_share(once):
    cell = to_device(np.zeros(1, "i4"))
    repeated = array_library().lib.stride_tricks.as_strided(cell, (LONG,), (0,))
    once.raw.two_arrays(repeated, to_device(np.zeros(LONG, "i4")), to_device(np.zeros((), "i4")))
    assert to_host(cell) == LONG


@pytest.mark.parametrize("k", [-3, 0, 7, 2**31 - 9])
@pytest.mark.parametrize("length", [0, 5])
def test_a_sum_that_is_never_reached_touches_nothing(m, k, length):
    # Adding zero would turn these into +0.
    total, rows = np.full(length, -0.0, "f4"), np.full(length, -0.0, "f4")
    m.maybe(np.zeros((5, 70), "i4"), k, total, rows)
    assert np.signbit([total, rows]).all()


def test_a_sum_that_is_never_reached_needs_no_memory(m):
    m.maybe_at(np.zeros(300, "i4"), 0)
    cell = to_device(np.zeros(1, "i4"))
    m.maybe_at(np.arange(-100, 200, dtype="i4"), address_of(cell))
    assert to_host(cell) == sum(range(200))


@pytest.mark.parametrize(("k", "statement"), [(-1, "whole[k]"), (9, "whole[k]"), (1, "rows[y + k]")])
def test_a_sum_out_of_bounds_faults_and_touches_nothing(m, k, statement):
    with m.faulting(statement, "out of bounds"):
        m.maybe(np.ones((5, 70), "i4"), k, np.zeros(5, "f4"), np.zeros(5, "f4"))


def test_every_point_reads_the_same_arrays_in_order(m):
    """A whole warp reads them through shared memory. One that has lost a thread does not."""
    for n, k in ((1, 1), (32, 64), (100, 127), (1000, 528), (333, 1201)):
        v, pairs, small = whole(n, low=0), whole((k, 2), seed=1), whole(k, "i1", seed=2)
        v[70::150] = -1
        out = np.zeros(n, "i4")
        m.weigh(v, pairs, small, out)
        expected = ((pairs[:, 0] ^ v[:, None]) * pairs[:, 1]).sum(1) + (small[16:] & v[:, None]).sum(1)
        assert_array_equal(out, np.where(v < 0, 0, expected))


@pytest.mark.parametrize("h, w", [(1, 1), (3, 4), (70_001, 7), (2_100, 132), (600, 1_030), (2, 70_000)])
def test_sums_down_columns(m, h, w):
    v, seen = whole((h, w)), np.zeros((h, w), "u1")
    ahead, halves, pairs = np.zeros(w + 1, "i4"), np.zeros(w, "f2"), np.zeros((w, 2), "f4")
    m.down_columns(v, 2, ahead, halves, pairs, seen)
    assert_array_equal(ahead, np.pad(v.sum(0), (0, 1)) + np.pad(np.full(w, h // 2), (1, 0)))
    assert_array_equal(halves, v[:100].sum(0))
    assert_array_equal(pairs.T, [(v > 2).sum(0), (v * (v > 2)).sum(0)])
    assert (seen == 1).all()


@pytest.mark.parametrize("shape", [(1, 1, 2), (3, 5, 7), (70, 300, 36), (9, 40, 259)])
def test_the_gradient_of_a_factor_for_each_column(m, shape):
    v, bias, seed = whole(shape, "f4"), whole(shape[2], "f4", seed=1), whole(shape, "f4", seed=2)
    seed[..., 0] = 0
    expected = (seed * v).sum((0, 1)), seed * bias
    adj_v, adj_bias = np.zeros_like(v), np.zeros_like(bias)
    m.biased.vjp(v, bias, np.zeros_like(v), adj_v=adj_v, adj_bias=adj_bias, adj_out=seed)
    assert_array_equal(adj_bias, expected[0])
    assert_array_equal(adj_v, expected[1])
    assert not seed.any()
