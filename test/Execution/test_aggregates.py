"""Vectors, matrices, quaternions, structs and tuples, in memory and as values."""

import numpy as np
import pytest
from arithmetic import quotient, remainder
from numpy.testing import assert_allclose, assert_array_equal
from samples import pairs, whole

N = 77


def test_vectors_work_per_element(m):
    u, v, out = whole((N, 3), "f4"), whole((N, 3), "f4", seed=1), np.zeros((6, N, 3), "f4")
    m.vectors(u, v, (2, -1, 0.5), out)
    assert_array_equal(out[0], u * (2, -1, 0.5) - v / 2 + 1)
    assert_array_equal(out[1], np.cross(u, v))
    assert_array_equal(out[2].T, [(u * v).sum(1), u.sum(1), v.min(1) - v.max(1)])
    assert_array_equal(out[3], np.clip(np.maximum(-u, abs(v)), 2, 7))
    assert_array_equal(out[4], u[:, [2, 0, 0]] + np.c_[v[:, 1:], np.full(N, 4)])
    assert_array_equal(out[5], np.trunc(u / 2) * 2)


def test_length_and_direction_even_of_zero(m):
    a, size, direction = whole((N, 5), "f8"), np.zeros(N), np.ones((N, 5))
    a[::7] = 0
    m.lengths(a, size, direction)
    assert_array_equal(size, np.sqrt((a * a).sum(1)))
    assert_allclose(direction, a / np.maximum(size, 1)[:, None], rtol=1e-15)


def test_components_chosen_at_run_time(m):
    k, v, grid, picked = whole(N, low=0, high=4), whole((N, 4)), whole((N, 2, 3), "i2"), np.zeros(N, "i4")
    i, copy, expected_v, cells = np.arange(N), v.copy(), v.copy(), grid.copy()
    m.components(k, v, grid, picked)
    copy[i, k] = 100
    copy[:, 3] -= 1
    assert_array_equal(picked, copy[i, (k + 1) % 4] + copy.sum(1))
    expected_v[i, k] *= 2
    assert_array_equal(v, expected_v + (5, 0, 0, 0))
    cells[i, k % 2, k % 3] = 50
    cells[i, 1 - k % 2] = cells[i, k % 2] + 1
    cells[:, 0, 2] = -1
    assert_array_equal(grid, cells)


def test_matrix_products(m):
    a, b, v = whole((N, 2, 3)), whole((3, 4), seed=1), whole((N, 3), seed=2)
    ab, av, vb, square, traces = (np.zeros((N, *shape), "i4") for shape in ((4, 2), (2,), (4,), (3, 3), ()))
    m.products(a, b.tolist(), v, ab, av, vb, square, traces)
    assert_array_equal(ab, (a @ b).transpose(0, 2, 1))
    assert_array_equal(av, np.einsum("nrc,nc->nr", a, v))
    assert_array_equal(vb, v @ b)
    rows = np.stack([a[:, 0], v, np.full((N, 3), 7)], axis=1)
    assert_array_equal(square, np.einsum("nr,nc->nrc", v, a[:, 1]) + rows * 2 - np.eye(3))
    assert_array_equal(traces, np.trace(square, axis1=1, axis2=2))


@pytest.mark.parametrize("size", [2, 3, 4, 5])
def test_inverse_and_determinant(m, size):
    # Each is well conditioned, but has its large entries off the diagonal, where it may have zeros.
    rng = np.random.default_rng(0)
    a = whole((N, size, size), "f8", -1, 2) + [9 * rng.permutation(np.eye(size)) for _ in range(N)]
    inverse, determinant = a.copy(), np.zeros(N)
    m[f"invert{size}"](inverse, determinant)
    assert_allclose(inverse, np.linalg.inv(a), atol=1e-14)
    assert_allclose(determinant, np.linalg.det(a), rtol=1e-13)


def test_quaternions_rotate_as_rodrigues_says(m):
    axis = whole((N, 3), "f4", 1, 9) * np.array([1, -1, 1], "f4")
    axis /= np.linalg.norm(axis, axis=1, keepdims=True)
    angle, out = np.linspace(-4, 4, N, dtype="f4"), np.zeros((3, N, 3), "f4")
    m.rotate(axis, angle, (1, 2, 3), out)
    cos, sin = np.cos(angle)[:, None], np.sin(angle)[:, None]
    for results, v in zip(out, np.array([(1, 2, 3), (1, 2, 3), (1, -3, 2)]), strict=True):
        assert_allclose(results, v * cos + np.cross(axis, v) * sin + axis * (axis @ v)[:, None] * (1 - cos), atol=1e-5)


CELL = np.dtype([("flag", "?"), ("weight", "f2"), ("at", "i4", 2)], align=True)
RECORD = np.dtype([("tag", "u1"), ("cell", CELL), ("total", "f8"), ("last", "i2")], align=True)


def test_structs_have_the_layout_of_c_and_are_copied(m):
    assert m.raw.dtype("Record") == RECORD
    source = np.array([(250 + i % 6, (i % 3 != 0, i / 2, (i, -i)), 0, -i) for i in range(N)], RECORD)
    fallback = {"tag": 7, "cell": {"flag": False, "weight": 1.5, "at": (8, 9)}, "total": 0, "last": 11}
    out = np.zeros(N, RECORD)
    m.records(source, fallback, out)
    other = (8, (False, 1.5, (8, 10)), 10.5, 11)
    expected = [((251 + i % 6) % 256, (True, i / 2, (i, 1 - i)), -i / 2, -i) if i % 3 else other for i in range(N)]
    assert_array_equal(out, np.array(expected, RECORD))


def test_structs_are_built_by_name_or_position_or_as_zero(m):
    out = np.ones(N, RECORD)
    m.construct(out)
    expected = np.array([(i, (True, 0.5, (i, -i)), 2.5, -3) for i in range(N)], RECORD)
    expected[::3] = 0
    assert_array_equal(out, expected)


def test_tuples_and_generic_functions(m):
    a, b = pairs(range(-4, 5), "i4")
    out = np.zeros((4, len(a)), "i4")
    m.tuples(a, b, out)
    for x, y, results in zip(a.tolist(), b.tolist(), out.T.tolist(), strict=True):
        division = [quotient(x, y), remainder(x, y)] if y else [-99, x]
        assert results == [*division, max(x % 256, y % 256), max(x, y)]
