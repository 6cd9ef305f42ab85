"""Every trip of a long inner axis counts once, however many blocks share them out."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import whole


def halves(*shape, seed=0):
    return whole(shape, "f2", -3, 4, seed=seed)


# On an H100 the first grids take eight slices, and the others ever fewer.
@pytest.mark.parametrize(
    "count, rows, columns", [(1, 1, 40), (2, 100, 80), (5, 130, 160), (19, 128, 160), (60, 64, 200)]
)
def test_sums_that_start_from_memory(m, count, rows, columns):
    a, b = halves(count, rows, 8200), halves(8200, columns, seed=1)
    for first, last in (0, 257), (3, 8), (-2, 1), (9, 4):
        c, inner = whole((count, rows, columns), "f4", seed=2), slice(32 * max(first, 0), 32 * last)
        total = (2 * c + a[..., inner].astype("f4") @ b[inner].astype("f4")).reshape(count, rows, -1, 40)
        m.updated(first, last, a, b, c)
        assert_array_equal(c, (total - total.max(3, keepdims=True)).reshape(c.shape))


@pytest.mark.parametrize("rows, inner", [(200, 64), (300, 9000)])
def test_two_sums_and_what_follows_the_loop(m, rows, inner):
    a, b, gate = halves(rows, inner), halves(inner, 64, seed=1), halves(inner, 64, seed=2)
    c, programs = np.ones((rows, 64), "f4"), np.zeros(1, "i4")
    total, opening = (a.astype("f4") @ each.astype("f4") for each in (b, gate))
    m.gated(a, b, gate, c, programs)
    assert_array_equal(c, 1 + np.where(opening > 0, total, opening))
    assert programs[0] == -(-rows // 128)


def test_a_single_program(m):
    a, b, c = halves(64, 8192), halves(8192, 32, seed=1), np.ones((64, 32), "f4")
    m.alone(a, b, c)
    assert_array_equal(c, 1 + a.astype("f4") @ b.astype("f4"))


# On an H100: slices of parts, of which some lie beyond the result, and then parts alone.
@pytest.mark.parametrize("rows, columns", [(130, 264), (1000, 8), (2200, 8)])
def test_large_tiles(m, rows, columns):
    a, b, c = halves(rows, 8264), halves(8264, columns, seed=1), np.ones((rows, columns), "f4")
    m.large(a, b, c)
    assert_array_equal(c, 1 + a.astype("f4") @ b.astype("f4"))


def test_trips_that_depend_on_each_other(m):
    a, b, c, expected = halves(64, 8192), halves(8192, 32, seed=1), np.zeros((64, 32), "f4"), 0
    for s in range(0, 8192, 32):
        expected = np.maximum(expected + a[:, s : s + 32].astype("f4") @ b[s : s + 32].astype("f4"), 0)
    m.ratchet(a, b, c)
    assert_array_equal(c, expected)


def test_what_comes_before_the_loop_takes_effect_once(m):
    a, b, c, programs = halves(64, 8192), halves(8192, 32, seed=1), np.zeros((64, 32), "f4"), np.zeros(1, "i4")
    m.counted(a, b, c, programs)
    assert_array_equal(c, a.astype("f4") @ b.astype("f4"))
    assert programs[0] == 1
