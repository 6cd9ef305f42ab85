"""Tile programs of a few elements."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import whole

COUNTS = [1, 7, 1001]


@pytest.mark.parametrize("count", COUNTS)
def test_reductions_and_their_gradient(m, count):
    rng = np.random.default_rng(count)
    (x, seed), gain = rng.standard_normal((2, count, 10), "f4"), rng.standard_normal(10, "f4")
    weights = np.exp(x.astype("f8") * gain)
    odds = weights / weights.sum(axis=1, keepdims=True)
    by_scores = odds * (seed - (seed * odds).sum(axis=1, keepdims=True))

    out, by_x, by_gain = np.zeros_like(x), np.zeros_like(x), np.zeros_like(gain)
    m.odds.vjp(x, gain, out, adj_x=by_x, adj_gain=by_gain, adj_out=seed)
    assert_allclose(out, odds, atol=1e-6)
    assert_allclose(by_x, by_scores * gain, atol=1e-5)
    assert_allclose(by_gain, (by_scores * x).sum(axis=0), atol=1e-4)


def halve(row):
    count = 0
    while row.max() > 3:
        row, count = row[::-1] // 2 if row.sum() % 2 == 0 else row.cumsum() // 16, count + 1
    return row, count


@pytest.mark.parametrize("count", COUNTS)
def test_neighbours_that_part_ways(m, count):
    a = whole((count, 12), low=0, high=4) << whole((count, 1), low=0, high=12)
    a[2::5, 0] = -1
    out, rounds = np.full_like(a, -1), np.full(count, -1, "i4")
    m.halvings(a, out, rounds)
    expected = [(np.full(12, -1), -1) if row[0] < 0 else halve(row) for row in a]
    assert_array_equal(out, [row for row, _ in expected])
    assert_array_equal(rounds, [trips for _, trips in expected])


@pytest.mark.parametrize("grid", [(1, 1), (501, 3), (3, 110_001)], ids=str)
def test_sums_that_all_programs_share(m, grid):
    a = whole((*grid, 6), low=-3, high=4)
    columns, total, planes = np.ones(6, "i4"), np.ones((), "f4"), np.ones(grid[0], "i4")
    m.totals(a, columns, total, planes)
    assert_array_equal(columns, 1 + a.sum(axis=(0, 1)))
    assert total == 1 + a.sum()
    assert_array_equal(planes, 1 + a.min(axis=2).sum(axis=1))


@pytest.mark.parametrize("grid", [(1, 3), (1001, 1), (203, 3), (9, 8), (3, 200)], ids=str)
def test_rows_of_few_programs(m, grid):
    a = whole((*grid, 5))
    out = np.zeros_like(a)
    m.mirror(a, out)
    assert_array_equal(out, a[..., ::-1] + a.sum(axis=2, keepdims=True))


def test_a_fault_in_one_program(m):
    a, places = whole((100, 2, 3), low=-9, high=9).astype("f8"), whole((100, 3), low=0, high=3)
    out, wrong = np.zeros((100, 3)), places.copy()
    wrong[41, 2] = 3
    with m.faulting("sums[load(places[row])]", "out of bounds"):
        m.pick(a, wrong, out)
    m.pick(a, places, out)
    assert_array_equal(out, np.take_along_axis(a.sum(axis=1), places, 1) - a.sum(axis=(1, 2))[:, None])
