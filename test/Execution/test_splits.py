"""A grid of few large products gives what one of many does, however the parts of a program depend on each other."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import whole


def factors(left_shape, columns):
    a, b = whole(left_shape, "f2", -3, 4), whole((left_shape[-1], columns), "f2", -3, 4, seed=1)
    return a, b, a.astype("f4") @ b.astype("f4")


@pytest.mark.parametrize("count, rows, columns", [(1, 1, 8), (2, 300, 328), (3, 190, 77), (24, 130, 264)])
def test_an_epilogue_by_position_that_updates_its_window(m, count, rows, columns):
    a, b, product = factors((count, rows, 40), columns)
    bias, c = whole(columns, "f4"), whole(product.shape, "f4", seed=2)
    expected = np.tril(product + bias) + 2 * c
    m.causal(a, b, bias, c)
    assert_array_equal(c, expected)


def test_a_reduction_along_rows(m):
    a, b, product = factors((333, 48), 256)
    c = np.zeros_like(product)
    m.below_row_peak(a, b, c)
    assert_array_equal(c, product - product.max(1, keepdims=True))


def test_a_reduction_down_columns(m):
    a, b, product = factors((128, 48), 600)
    sums = np.zeros(600, "f4")
    m.column_sums(a, b, sums)
    assert_array_equal(sums, product.sum(0))


def test_the_later_of_two_overlapping_stores_stays(m):
    a, b, product = factors((3, 128, 32), 256)
    c = np.zeros((3, 128, 300), "f4")
    m.overwritten(a, b, c)
    assert_array_equal(c, np.concatenate([-product, product[..., -44:]], axis=2))


def test_a_statement_on_scalars_takes_effect_once(m):
    a, b, product = factors((300, 32), 256)
    c, programs = np.zeros_like(product), np.zeros(1, "i4")
    m.counted(a, b, c, programs)
    assert_array_equal(c, product)
    assert programs[0] == 3


def test_rows_that_data_picks(m):
    a, b, rows = whole((50, 8), "f4"), whole((8, 200), "f4", seed=1), whole(190, "i4", 0, 50)
    c = np.ones((190, 200), "f4")
    m.picked_rows(a, rows, b, c)
    assert_array_equal(c, 1 + a[rows] @ b)
    rows[170] = 50
    with m.faulting("let picked", "out of bounds"):
        m.picked_rows(a, rows, b, c)
