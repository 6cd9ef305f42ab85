"""Loops along a row give the same results for any number of rows, and of trips in the last chunk."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import whole

SHAPES = [(1, 1), (3, 4), (16, 16), (17, 23), (37, 45), (5, 64), (70, 203)]


@pytest.mark.parametrize(("h", "w"), SHAPES)
def test_scalars_of_every_size(m, h, w):
    narrow = whole(h * w, "u1", 0, 256).reshape(h, w)
    for first, last in [(0, w), (w // 3, w - 1), (w, 0)]:
        halves, wide = np.ones((h, w), "i2"), whole(h * w, "f8").reshape(h, w)
        expected_halves, expected_wide = halves.copy(), wide.copy()
        m.running_sums(first, last, narrow, halves, wide)
        sums = narrow[:, first:last].cumsum(1)
        expected_halves[:, first:last] = sums
        expected_wide[:, first:last] = 2 * expected_wide[:, first:last] + sums
        assert_array_equal([halves, wide], [expected_halves, expected_wide])

    out = np.zeros(h, "i4")
    m.byte_sums(narrow, out)
    assert_array_equal(out.view("u4"), narrow @ np.array([pow(3, w - 1 - x, 2**32) for x in range(w)]) % 2**32)


def test_a_walk_past_the_row_still_faults(m):
    with m.faulting("total += i32(bytes[y, x])", "out of bounds"):
        m.running_sums(0, 41, np.ones((20, 40), "u1"), np.ones((20, 40), "i2"), np.ones((20, 40)))


@pytest.mark.parametrize(("h", "w"), SHAPES)
def test_idle_lanes_touch_nothing(m, h, w):
    rows, v, out = whole(50, "i4", 0, h), whole(h * w).reshape(h, w), np.full((50, w), 1000, "i4")
    rows[::3], rows[::7] = 2**30, -(2**30)
    m.chosen_rows(rows, v, out)
    is_copied = (rows >= 0) & (rows < h) & (rows % 2 == 0)
    assert_array_equal(out, np.where(is_copied[:, None], v[rows % h], 1000))


@pytest.mark.parametrize(("h", "w"), SHAPES[1:])
def test_later_trips_see_earlier_stores(m, h, w):
    a, b, c = whole(h * w).reshape(h, w), np.zeros((h, w), "i4"), np.zeros((h, w), "i4")
    sums = a.cumsum(1)
    m.recurrences(a, b, c)
    signed = np.where(sums % 2 == 0, -1, 1) * np.arange(w)
    assert_array_equal([a, b, c], [sums, signed, signed + signed[:, 1:2] * (np.arange(w) > 1)])


@pytest.mark.parametrize(("n", "rows", "d"), [(1, 1, 1), (19, 21, 37), (40, 8, 16)])
def test_nested_walks_and_their_gradient(m, n, rows, d):
    a, b = whole(n * d, "f4").reshape(n, d), whole(rows * d, "f4", seed=1).reshape(rows, d)
    out, seed = np.zeros((n, rows), "f4"), whole(n * rows, "f4", seed=2).reshape(n, rows)
    adj_a, adj_b = np.ones_like(a), np.ones_like(b)
    m.products.vjp(a, b, out, adj_a=adj_a, adj_b=adj_b, adj_out=seed.copy())
    assert_array_equal(out, a @ b.T)
    assert_array_equal(adj_a, 1 + seed @ b)
    assert_array_equal(adj_b, 1 + seed.T @ a)

    adj_b = np.zeros_like(b)
    m.products.vjp(a, b, out, adj_b=adj_b, adj_out=seed.copy())
    assert_array_equal(adj_b, seed.T @ a)
