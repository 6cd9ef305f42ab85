"""Tile operations on the types and in the forms that random programs leave out."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import whole


def zeros(*shape, dtype="i4"):
    return np.zeros(shape, dtype)


@pytest.mark.parametrize("y, x", [(0, 0), (-2, 4), (3, 6), (-(2**40), 0), (2**32, 1), (1, 2**32), (1, 2**64 - 1)])
def test_windows_at_offsets_of_any_width(m, y, x):
    a, seen, stored, added = whole((4, 7)), zeros(2, 3, 5), zeros(4, 7), np.ones((4, 7), "i4")
    m.windows(a, y, x, seen, stored, added)
    covered = np.array([[y <= r < y + 3 and x <= c < x + 5 for c in range(7)] for r in range(4)])
    window = [[a[r, c] if 0 <= r < 4 and c < 7 else -7 for c in range(x, x + 5)] for r in range(y, y + 3)]
    assert_array_equal(seen, [window, a[:3, :5]])
    assert_array_equal(stored, covered * (a + 1))
    assert_array_equal(added, 1 + covered * a)


def test_assignments_through_repeated_indices(m):
    k, a = np.array([200, 3, 200, 0, 3, 200], "u1"), whole((3, 201))
    expected = a.copy()
    expected[0, k] *= 3
    np.subtract.at(expected[1], k, np.arange(6))
    expected[2, k] = 9
    rows, summed = whole((4, 5)), whole((4, 5))
    np.add.at(summed, k % 4, rows[3 - k % 4])
    m.scattered(k, a, rows)
    assert_array_equal(a, expected)
    assert_array_equal(rows, summed)
    with m.faulting("a[0, at]", "index 200 is out of bounds for axis 1 of 'a' (extent 200)"):
        m.scattered(k, zeros(3, 200), rows)


def launch_parts(m, a, ky, kx, r):
    results = zeros(4, 2, 3), zeros(2, 3, 5), zeros(4, 3, 6), zeros(4, 5, 6), zeros()
    m.parts(a, np.array(ky, "i8"), np.array(kx, "u2"), r, *results)
    return results


def test_parts_follow_numpy(m):
    a, ky, kx = whole((4, 5, 6), high=99), [[3], [1]], [4, 0, 4]
    adjacent, apart, taken, edited, visits = launch_parts(m, a, ky, kx, 1)
    assert_array_equal(adjacent, a[:, ky, kx])
    assert_array_equal(apart, a[ky, :, kx])
    assert_array_equal(taken, a[:, kx])
    a[2, :, 2] += np.arange(5, dtype="i4")
    a[0, 3:] <<= 2
    a[:, 0:2, 4:] = a[3, 0, :2].copy()
    assert_array_equal(edited, a)
    assert visits == 1


def test_indices_into_tiles_are_checked_in_their_own_width(m):
    with m.faulting("store(adjacent", "index 4294967296 is out of bounds for axis 1 of 't' (extent 5)"):
        launch_parts(m, zeros(4, 5, 6), [[0], [2**32]], [0, 0, 0], 0)
    with m.faulting("t[1..3][r]", "index 2 is out of bounds for axis 0 of 't[1..3]' (extent 2)"):
        launch_parts(m, zeros(4, 5, 6), [[0], [0]], [0, 0, 0], 2)


def test_functions_of_elements_and_of_tiles(m):
    a = whole((70, 11), low=-40, high=40) >> whole((70, 1), low=0, high=6, seed=1)
    out, counts = zeros(70, 5, 11), zeros(40)
    m.functions(a, 3, out, counts)
    steps = np.array([[next(s for s in range(40) if top >> s < 3)] for top in abs(a).max(1)])
    assert_array_equal(out[:, 0], np.where((a % 3 == 0) & (a != 0), a // 3, -1))
    assert_array_equal(out[:, 1], np.clip(a, -3, np.arange(11)) + a % 4)
    assert_array_equal(out[:, 2], np.maximum.accumulate(a, 1))
    assert_array_equal(out[:, 3], (abs(a) >> steps) + 100 * steps)
    assert_array_equal(out[:, 4], 1)
    assert_array_equal(counts, np.bincount(a[a >= 0], minlength=40))
    with m.faulting("fn split", "division by zero"):
        m.functions(a, 0, out, counts)


def test_orders_with_nans_and_unsigned_bytes(m):
    a, b = whole((2, 37), "f4"), whole(37, "u1", 0, 256)
    a[0, [0, 20]], a[1, [3, 36]], a[1, 5:7] = np.nan, np.nan, (np.inf, -np.inf)
    ordered, order, ends, at = zeros(2, 37, dtype="f4"), zeros(3, 37), zeros(2, 2, dtype="f4"), zeros(3)
    m.orders(a, b, ordered, order, ends, at)
    assert_array_equal(ordered, np.sort(a))
    assert_array_equal(order, np.argsort([*a, b], kind="stable"))
    assert_array_equal(ends, [np.nanmin(a, 1), np.nanmax(a, 1)])
    assert_array_equal(at, [b.argmax(), b.max(), b.sum(dtype="u1")])


def test_products_with_vectors_and_literals_at_full_precision(m):
    a, v = whole((5, 9), "u1", 0, 256), whole(9, "i2", -9000, 9000)
    column, row, tenth, inner = zeros(5), zeros(9), zeros(9, dtype="f8"), zeros()
    m.products(a, v, column, row, tenth, inner)
    wide = v.astype("i4")
    assert_array_equal(column, a @ wide)
    assert_array_equal(row, wide[:5] @ a)
    assert_array_equal(tenth, v * np.where(v > 0, 0.1, 0.3))
    assert inner == wide @ wide


def test_derivatives_of_assigned_parts_and_scatters(m):
    k = np.array([4, 1, 1, 0, 4], "i4")
    a, table, seeds = whole((3, 5), "f4"), whole(6, "f4", seed=1), whole((3, 5), "f4", seed=2)

    def edited(a, table):
        t = a.copy()
        t[1, 1:4] *= t[0, 0]
        np.add.at(t[2], k, table[k])
        return t

    def tangent(da, dtable):  # A central difference is exact for a quadratic.
        dt = (edited(a + da, table + dtable) - edited(a - da, table - dtable)) / 2
        return dt * edited(a, table) + dt.cumsum(0)

    da, dtable, dout = whole((3, 5), "f4", seed=3), whole(6, "f4", seed=4), np.zeros_like(a)
    m.slopes.jvp(a, k, table, np.zeros_like(a), tan_a=da, tan_table=dtable, tan_out=dout)
    assert_array_equal(dout, tangent(da, dtable))

    adj_a, adj_table = np.zeros_like(a), np.zeros_like(table)
    m.slopes.vjp(a, k, table, np.zeros_like(a), adj_a=adj_a, adj_table=adj_table, adj_out=seeds.copy())
    assert_array_equal(adj_a.ravel(), [(tangent(unit.reshape(3, 5), 0) * seeds).sum() for unit in np.eye(15)])
    assert_array_equal(adj_table, [(tangent(0, unit) * seeds).sum() for unit in np.eye(6)])


@pytest.mark.parametrize("shape", [(40, 30), (20, 11)])
def test_transposes_of_each_width(m, shape):
    inputs = whole((70, 19), "u1", 0, 256), whole((9, 38), "f8"), whole(shape)
    results = [np.zeros_like(array.T, order="C") for array in inputs]
    m.turn(*inputs, *results)
    window, expected = np.pad(inputs[2], (0, 40))[1:34, 2:23].T, zeros(40, 40)
    expected[2:23, 1:34] = window + window.sum() + window.max(axis=1, keepdims=True)
    for result, wanted in zip(results, (inputs[0].T, inputs[1].T, expected[: shape[1], : shape[0]]), strict=True):
        assert_array_equal(result, wanted)
