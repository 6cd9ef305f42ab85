"""A grid visits each of its points once."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import SHAPES, weighed_indices, whole

# A GPU launch has at most 65,535 blocks along its second and third dimensions.
LONG_AXES = ((70_001, 1), (530_000, 2), (2, 70_001))
GRIDS = {
    "no_axes": [()],
    "two_axes": [*SHAPES, *LONG_AXES, (32_768, 9), (32_769, 20), (0, 5), (5, 0)],
    "swapped_axes": [*SHAPES, (70_001, 2), (2, 70_001), (0, 5)],
    "three_axes": [(1, 1, 1), (3, 5, 37), (70_001, 1, 2), (2, 70_001, 1), (37, 41, 64), (3, 0, 3)],
    "rotated_axes": [(2, 3, 4), (9, 5, 37), (37, 41, 64)],
    "four_axes": [(2, 3, 5, 19), (300, 300, 1, 1), (0, 2, 2, 2)],
    "five_axes": [(3, 1, 4, 2, 33), (7, 6, 5, 4, 3)],
    "six_axes": [(2, 3, 2, 3, 5, 17), (7, 1, 6, 5, 9, 40), (1, 1, 1, 1, 1, 1), (2, 2, 0, 2, 2, 2)],
    "short_axis": [(1, 3), (37, 3), (70_001, 3)],
    "short_axes": [(1, 2, 4), (37, 2, 4)],
}


@pytest.mark.parametrize("kernel", GRIDS)
def test_each_point_is_visited_once(m, kernel):
    for shape in GRIDS[kernel]:
        out = np.zeros(shape, "i4")
        m[kernel](out)
        assert_array_equal(out, 1 + weighed_indices(shape), str(shape))


def test_a_return_ends_one_point_of_a_short_axis(m):
    keep, out, c = whole(77, low=0, high=4), np.zeros((77, 4), "i4"), np.arange(4)
    m.short_axis_with_exit(keep, out)
    assert_array_equal(out, c * (c != keep[:, None]))


def check_span(kernel, first, length, dtype):
    out = np.zeros(length + 3, dtype)
    kernel(first, first + length, out)
    assert out.tolist() == [*range(first, first + length), 0, 0, 0], (first, length)


def test_a_range_starts_and_ends_anywhere(m):
    for length in (0, 1, 2, 5, 16, 33, 1030):
        for first in (-(2**31), -(2**31) + 1, -1030, -17, -4, -1, 0, 1, 3, 4, 2**31 - 1 - length):
            check_span(m.span, first, length, "i4")


def test_a_range_of_64_bits(m):
    for first in (-(2**63), -(2**31) - 20, -3, 2**31 - 20, 2**32 - 20, 2**63 - 42):
        check_span(m.far_span, first, 41, "i8")


def test_a_backward_range_is_empty(m):
    out = np.zeros((20, 20), "i4")
    m.span(5, 2, out[0])
    m.span(2**31 - 1, -(2**31), out[0])
    m.window(3, -3, 4, -4, out)
    assert not out.any()


def test_a_window_leaves_the_rest(m):
    for width in (48, 51):
        for top, bottom, left, right in ((-8, 12, -8, 40), (-3, 2, -5, 30), (1, 2, 1, 3), (0, 9, 3, 39), (2, 7, -1, 0)):
            out, (y, x) = np.zeros((20, width), "i4"), np.indices((20, width)) - 8
            m.window(top, bottom, left, right, out)
            assert_array_equal(out, (1000 + x + 3 * y) * ((top <= y) & (y < bottom) & (left <= x) & (x < right)))


def test_the_rows_of_a_plane_start_and_end_anywhere(m):
    # The larger grid is cut into tasks in the middle of planes.
    for d, h, w in (3, 5, 7), (23, 101, 131):
        z, y, x = np.indices((d, h + 1, w))
        for top in -(2**31), -3, 2, 2**31 - 1 - h:
            out = np.zeros((d, h + 1, w), "i4")
            m.box(top, top + h, out)
            assert_array_equal(out, (1 + x + 3 * y + 9 * z) * (y < h))


def test_a_range_is_computed_at_launch(m):
    out = np.zeros(30, "i4")
    m.computed(whole(50), 7, out)
    assert out.tolist() == [1] * 19 + [0] * 11
