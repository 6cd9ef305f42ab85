"""A grid of many small products gives each program's result once, though a GPU runs neighbours as one."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import product, signs, whole


# On an H100 the first are too few to join. In the last two, the last programs of each axis reach past the grid.
@pytest.mark.parametrize(
    "count, rows, columns, inner",
    [(2, 100, 200, 72), (1, 700, 1208, 72), (26, 256, 512, 72), (2, 1060, 1400, 72), (2, 1320, 1720, 256)],
)
def test_a_result_that_is_read_first(m, count, rows, columns, inner):
    a, b, bias = signs(count, rows, inner), signs(columns, inner, seed=1), whole(columns, "f4", -9, 9)
    c = signs(count, rows, columns, seed=2)
    expected = product(a, b.T) + bias + c
    m.residual(a, b, bias, c)
    assert_array_equal(c, expected)


@pytest.mark.parametrize("rows, columns", [(64, 16), (57, 15), (67, 17), (3, 18)])
def test_adds_of_a_grid_that_covers_more_or_less(m, rows, columns):
    a, b, c = signs(2050, 40), signs(40, 2120, seed=1), np.ones((2050, 2120), "f4")
    covered, expected = np.s_[: 32 * rows - 8, : 128 * columns], c.copy()
    expected[covered] += product(a, b)[covered]
    m.added(rows, columns, a, b, c)
    assert_array_equal(c, expected)


def test_windows_without_masks(m):
    a, b, c = signs(25792, 256), signs(256, 64, seed=1), whole((25792, 64), "f4")
    total = c + product(a, b)
    m.below_peak(a, b, c)
    assert_array_equal(c, total - total.max(1, keepdims=True))


def test_programs_that_are_no_neighbours(m):
    a, b, c = signs(2048, 32), signs(32, 4096, seed=1), np.zeros((2048, 4096), "f4")
    m.numbered(a, b, c)
    assert_array_equal(c, (product(a, b) + np.arange(2048)[:, None] // 64) * (np.arange(4096) % 128 < 64))


def test_a_branch_on_the_place(m):
    a, b, c = signs(2048, 32), signs(32, 2040, seed=1), np.zeros((2048, 2040), "f4")
    m.last_negated(a, b, c)
    assert_array_equal(c, product(a, b) * np.where(np.arange(2040) < 1920, 1, -1))
