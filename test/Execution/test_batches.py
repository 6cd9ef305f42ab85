"""Programs that run as one keep their own results, however many there are."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import whole

# The first is too few for batches.
ROWS = (17, 8192, 8193, 8207)


@pytest.mark.parametrize("steps", (0, 1, 7))
def test_gathers_in_a_loop(m, steps):
    for rows in ROWS:
        a, b = whole((rows, 128), "f4", -1, 2), whole((rows, 128), "f4", seed=1)
        parent, out = whole((steps, 128), low=0, high=128), np.zeros((rows, 128), "f4")
        m.jump(a, b, parent, out)
        for k in parent:
            a, b = a * a[:, k], a * b[:, k] + b
        assert_array_equal(out, b)


def test_an_index_out_of_range_is_a_fault(m):
    a, parent = whole((8200, 128), "f4"), whole((3, 128), low=0, high=128)
    parent[2, 77] = 128
    with m.faulting("total[k]", "index 128 is out of bounds"):
        m.jump(a, a.copy(), parent, np.zeros_like(a))


def test_a_table_a_branch_and_scalars(m):
    for rows in ROWS:
        v, table, gain = whole((rows, 44)), whole((rows, 44), seed=1), whole(rows, seed=2)
        order, out = whole((5, 44), low=0, high=44), np.zeros((rows, 44), "i4")
        m.rounds(v, table, order, gain, out)
        for r, j in enumerate(order):
            v = v[:, 43 - j] + np.arange(rows)[:, None] if r % 3 == 2 else v[:, j] * gain[:, None] + table[:, j] - j
        v[0] = 0
        assert_array_equal(out, v)


@pytest.mark.parametrize(
    "kernel, length", [("shortest_rows", 3), ("short_rows", 9), ("long_rows", 511), ("longest_rows", 1022)]
)
def test_rows_of_any_length(m, kernel, length):
    for rows in (3, 8195):
        v, order, out = whole((rows, length)), whole((3, length), low=0, high=length), np.zeros((rows, length), "i4")
        m[kernel](v, order, out)
        for j in order:
            v = v + v[:, j] + np.arange(length)
        assert_array_equal(out, v)


def test_rows_that_are_read_and_written_on_every_trip(m):
    for rows in ROWS:
        feed, order = whole((rows, 3, 49)), whole((3, 49), low=0, high=49)
        v, trace = np.arange(49) + np.arange(rows)[:, None], np.zeros_like(feed)
        m.history(feed, order, trace)
        for r, j in enumerate(order):
            v = v + feed[:, r]
            assert_array_equal(trace[:, r], v)
            v = v[:, j]


def test_many_tiles(m):
    x, order, out = whole((8197, 4, 134)), whole((2, 134), low=0, high=134), np.zeros((8197, 134), "i4")
    m.many_tiles(x, order, out)
    a, b, c, d = x.swapaxes(0, 1)
    for k in order:
        a, b, c = a + b[:, k], b + c[:, k], c + d[:, k]
        d = d - a[:, k]
    assert_array_equal(out, a + b + c + d)


def test_an_index_is_checked_before_the_next_is_loaded_by_it(m):
    x, first, second = whole((5, 70)), whole((5, 70), low=0, high=9), whole(9, low=0, high=70)
    out = np.zeros_like(x)
    m.two_hops(x, first, second, out)
    assert_array_equal(out, np.take_along_axis(x, second[first], 1))
    with m.faulting("v[hop]", "index 70 is out of bounds"):
        m.two_hops(x, first, np.full_like(second, 70), out)
    first[3, 69] = 1 << 30
    with m.faulting("let hop", f"index {1 << 30} is out of bounds"):
        m.two_hops(x, first, second, out)


def test_programs_that_cannot_run_as_one(m):
    for rows in ROWS:
        x, order, out = whole((rows, 64)), whole((rows, 64), low=0, high=64), np.zeros((rows, 64), "i4")
        m.own_order(x, order, 2, out)
        assert_array_equal(out, np.take_along_axis(np.take_along_axis(x, order, 1), order, 1) + 1)
        expected = x[:, order[0]] + 1
        m.in_place(order[:1], x)
        assert_array_equal(x, expected)


@pytest.mark.parametrize("grid", [(2, 3, 5), (41, 72, 3)], ids=str)
def test_a_grid_of_several_axes(m, grid):
    v, order, out = whole((*grid, 12)), whole((3, 12), low=0, high=12), np.zeros((*grid, 12), "i4")
    m.planes(v, order, out)
    z, y, k = np.indices(grid)[..., None]
    for j in order:
        v = v + v[..., j] + 100 * z + 10 * y + k
    v[:, 0] = 0
    assert_array_equal(out, v)
