"""Adds to neighbouring elements keep their totals when they are merged, pooled or made plain."""

import numpy as np
from numpy.testing import assert_array_equal
from samples import LENGTHS, LONG, whole


def test_a_stencil_that_scatters(m):
    for shape in ((1, 1, 1), (3, 3, 4), (4, 5, 8), (5, 7, 13), (3, 9, 132), (1, 16, 64), (9, 3, 1028), (70, 20, 260)):
        v, out = whole(shape, "f4"), whole(shape, "f4", seed=1)
        inner = np.zeros_like(v)
        inner[1:-1, 1:-1, 1:-1] = v[1:-1, 1:-1, 1:-1]
        moves = [(step, axis) for axis in range(3) for step in (-1, 1)]
        expected = out + 7 * v + sum(weight * np.roll(inner, *move) for weight, move in enumerate(moves, 1))
        m.spread(v, out)
        assert_array_equal(out, expected)


def test_rows_that_add_to_each_other_from_any_corner(m):
    for shape, top, left in (((2, 4), 0, 0), ((5, 8), 0, 0), ((12, 36), 3, 5), ((1030, 520), 1, 2), ((9, 4100), 0, 4)):
        v, out, total = whole(shape, "f4"), whole(shape, "f4", seed=1), np.zeros((), "f4")
        inside = np.zeros_like(v)
        inside[top:-1, left:] = v[top:-1, left:]
        expected = out + inside + 2 * np.roll(inside, 1, 0)
        m.spread_rows(v, top, left, out, total)
        assert_array_equal(out, expected)
        assert total == inside.sum()


def test_adds_under_branches_to_either_side(m):
    for n in (*LENGTHS, LONG):
        v, i = whole(n, "f4"), np.arange(n)
        results = [np.zeros(n, "f4"), np.zeros((n, 3), "f4"), np.zeros(n, "i1"), np.zeros(n, "f8")]
        m.smear(v, *results)

        one, late, early = np.ones_like(v), i[2:], i[:-3]
        floats, vectors, small, mirrored = one.copy(), np.stack([v, v, v], 1), v.astype("i1"), np.ones(n)
        np.add.at(floats, late - 1 - (v[late] > 0), abs(v[late]))
        floats[early + 3] += 2 * v[early]
        vectors[late - 1] += np.stack([v, one, -v], 1)[late]
        vectors[early + 1] += np.stack([one, v, 2 * one], 1)[early]
        small[early + 1] += 100
        mirrored[n - late] += v[late]
        for result, expected in zip(results, (floats, vectors, small, mirrored), strict=True):
            assert_array_equal(result, expected)


def test_every_point_adds_to_every_element(m):
    for h, w, k in ((1, 1, 1), (1, 64, 8), (3, 100, 21), (40, 4, 16), (2, 3000, 67), (3, 80, 531)):
        v, u = whole((h, w), "f4"), whole(k, "f4", seed=1)
        vectors, odd, rows = np.zeros((k, 3), "f4"), np.zeros(k, "i2"), np.zeros((h, k))
        m.all_pairs(v, u, vectors, odd, rows)
        assert_array_equal(vectors, [(v.sum() * each, v.size, v.sum()) for each in u])
        assert_array_equal(odd, (1001 * (v.reshape(-1, 1) > u).sum(0)).astype("i2"))
        assert_array_equal(rows, np.repeat(v.sum(1)[:, None], k, 1))


def test_points_leave_a_loop_of_adds_at_different_trips(m):
    for n in (1, 32, 1000, LONG):
        v, counts = whole(n, low=10, high=50), np.zeros(43, "i4")
        m.prefixes(v, counts)
        assert_array_equal(counts, np.arange(1, 44) * (v[:, None] > np.arange(43)).sum(0))


def test_loops_add_to_one_element_or_never_reach_it(m):
    for n in (1, 33, 1025, LONG):
        v = whole(n, low=0, high=6, seed=1)
        to = np.where(v > 1, whole(n, low=0, high=5), 1 << 30).astype("i4")
        floats, counts = np.zeros(5, "f4"), np.zeros((n, 2), "u1")
        m.repeat(v, 1, to, floats, counts)
        added = (v > 1) * 6 + (v > 4) * 15
        assert_array_equal(floats, np.bincount(to[v > 1], added[v > 1], 5))
        assert_array_equal(counts[:, 0], 3 * (v - (v > 1) - (v > 4)))
        assert_array_equal(counts[:, 1], (-9 * v[::-1]).astype("u1"))


def test_data_scatters_adds_to_a_few_neighbours(m):
    for n in (*LENGTHS, LONG):
        for lowest in (0, -9):
            to, v = whole(n, low=lowest, high=46, seed=1), whole(n, "f4")
            results = [np.zeros((2, 50), "f4"), np.zeros((2, 50, 3), "f4"), np.zeros((2, 50), "i8")]
            pairs, vectors, runs = (each.copy() for each in results)
            m.splat(to, v, *results)

            row, at, g = (np.arange(n) % 2)[to >= 0], to[to >= 0], v[to >= 0]
            np.add.at(pairs, (row, at), g)
            np.add.at(pairs, (row, at + 1), 1)
            np.add.at(vectors, (row, at), g[:, None] * [1, 0, 0] + [0, 0, 2])
            for j in range(5):
                np.add.at(runs, (row, at + j), g.astype("i8") << 8 * j)
            for result, expected in zip(results, (pairs, vectors, runs), strict=True):
                assert_array_equal(result, expected)
