"""The quotients and remainders of a grid index are those of a plain loop, also where they become axes."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import SHAPES, weighed_indices, whole

GRIDS = {
    "two_axes": [*SHAPES, (70_001, 2), (0, 5), (5, 0)],
    "by_columns": [*SHAPES, (2, 70_001), (0, 5), (5, 0)],
    "three_axes": [(1, 1, 1), (3, 5, 37), (70_001, 1, 2), (37, 41, 64), (3, 0, 3)],
    "short_axis": [(1, 3), (70_001, 3)],
}


@pytest.mark.parametrize("kernel", GRIDS)
def test_each_point_is_visited_once(m, kernel):
    for shape in GRIDS[kernel]:
        out = np.zeros(shape, "i4")
        m[kernel](out)
        assert_array_equal(out, 1 + weighed_indices(shape), str(shape))


def test_a_quotient_that_spans_two_axes(m):
    a, out = whole((35, 19)), np.zeros((5, 7, 19), "i4")
    m.rows_and_planes(a, out)
    assert_array_equal(out, a.reshape(out.shape))


# A GPU gathers the gradient of the larger.
@pytest.mark.parametrize("shape", [(37, 41), (1030, 524)])
def test_a_stencil_and_its_gradient(m, shape):
    a, out = whole(shape, "f4"), np.zeros(shape, "f4")
    m.differences(a, out)
    assert_array_equal(out[1:], a[1:] * a[:-1])
    adj_a, padded = np.zeros_like(a), np.pad(a, ((1, 1), (0, 0)))
    m.differences.vjp(a, out, adj_a=adj_a, adj_out=np.ones_like(a))
    assert_array_equal(adj_a, padded[:-2] + padded[2:])


@pytest.mark.parametrize("h, w, rows", [(2, 3, [9, 10]), (-2, -3, [9, 8]), (-2, 3, []), (2, -3, [])])
def test_factors_of_any_sign(m, h, w, rows):
    out, expected = np.zeros((12, 3), "i4"), np.zeros((12, 3), "i4")
    expected[rows] = 1
    m.any_signs(h, w, out)
    assert_array_equal(out, expected)


def test_a_product_that_wraps(once):
    out = np.zeros(3, "i4")
    once.wrapped(np.zeros((65538, 0), "u1"), np.zeros((65536, 0), "u1"), out)
    assert_array_equal(out, [65536, 65536, 0])


def test_divisors_that_make_no_axes(m):
    out = np.zeros((4, 6), "i4")
    m.crossed(out)
    assert_array_equal(out, 2 * (np.indices(out.shape).sum(0) % 2 == 0))
    out = np.zeros((5, 4), "i4")
    m.uneven(np.zeros(3, "i4"), out)
    assert_array_equal(out.ravel(), np.arange(20) < 18)
    m.with_index(out)
    assert_array_equal(out.ravel(), np.arange(20))
