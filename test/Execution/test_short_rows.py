"""Each point of a short row runs once, wherever the row starts and wherever the grid is cut into tasks."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import whole

# Around the limits of each copy. The last two are no small grids, and tasks cut the last's rows.
SHAPES = [(1, 1), (4, 3), (5, 16), (6, 33), (5, 64), (4, 65), (7, 112), (5, 191), (3, 192), (201, 15), (3001, 47)]


@pytest.mark.parametrize("first", [-(2**31), -(2**31) + 3, -21, 0, 1, 13, 2**31 - 111])
def test_a_range_may_start_anywhere(m, first):
    for length in (1, 14, 33, 110):
        v, out = whole((3, 112)), np.ones((3, 112), "i4")
        m.from_anywhere(first, length, v, out)
        x, expected = first + np.arange(length), np.ones_like(out)
        before, after = (x - 1).astype("i4"), (x + 1).astype("i4")
        expected[:, 1 : length + 1] += v[:, :length] + (before < first) + 2 * (after > first + 5) + 4 * (x & 3)
        assert_array_equal(out, expected)


@pytest.mark.parametrize("left", [1, 5])
def test_ranges_leave_the_rest_alone(m, left):
    for shape in [(3, *shape) for shape in SHAPES] + [(700, 3, 50)]:
        v, out, expected = whole(shape, "f4"), np.ones(shape, "f4"), np.ones(shape, "f4")
        m.inset(left, v, out)
        x = np.arange(left, shape[2] - 1)
        expected[1:, :-1, x] = v[:-1, :-1, x - 1] + 2 * v[1:, 1:, x + 1] + 3 * v[1:, :-1, -1 - x]
        assert_array_equal(out, expected)


def test_tests_of_rows_and_of_points(m):
    for h, w in SHAPES:
        v, out, marks = whole((h, w)), np.zeros((h, w), "i4"), np.zeros((h, w), "u1")
        m.framed(v, out, marks)
        y, x = np.ogrid[:h, :w]
        is_frame = (y == 0) | (x == 0) | (y == h - 1) | (v % 7 == 0)
        assert_array_equal(out, np.where(is_frame, v, np.roll(v, 1, 0) - np.roll(v, (-1, 1), (0, 1))))
        extra = ((y % 2 == 1) & (x > 2) & (y < h - 2)) * (np.roll(v, (-2, 3), (0, 1)) & 4)
        assert_array_equal(marks, 2 - is_frame + extra)


def test_sides_that_store_apart(m):
    for h, w in SHAPES:
        v, out = whole((h, w)), np.zeros((2, h, w), "i4")
        m.sorted_out(v, out)
        is_first = (np.arange(h)[:, None] > 0) & (v > 0)
        assert_array_equal(out, [is_first * np.roll(v, 1, 0), ~is_first * v])


def test_indices_that_are_chosen(m):
    for h, w in SHAPES:
        v, out, x = whole((h, w, 2), "f4"), np.zeros((h, w, 2), "f4"), np.arange(w)
        m.at_the_ends(v, out)
        mirrored = np.where(x + 1 < w, x + 1, max(w - 2, 0))
        assert_array_equal(out, v[:, (x - 2).clip(0)] + 2 * np.roll(v, (-1, 1), (0, 1)) + 4 * v[:, mirrored])


def test_a_test_of_the_row_after_one_that_loads(m):
    for h, w in SHAPES:
        v, out, expected = whole((h, w)), np.zeros((h, w), "i4"), np.zeros((h, w), "i4")
        m.after_a_load(v, out)
        expected[1:-1, 1:] = (v[:-2, :-1] > 0) * v[2:, 1:]
        assert_array_equal(out, expected)


def test_input_and_output_aligned_apart(m):
    for h, w in (1, 80), (2, 96), (19, 80), (7, 176):
        v, out, expected = whole((h, w), "f4"), np.ones((h, w + 16), "f4"), np.ones((h, w + 16), "f4")
        m.stacked(v, out)
        y = np.arange(h)
        expected[:, 3 : w + 3] = v[(y - 1).clip(0)] + 2 * v + 4 * v[(y + 1).clip(0, h - 1)]
        assert_array_equal(out, expected)


@pytest.mark.parametrize("first", [-(2**31), -21, 0, 13, 2**31 - 111])
def test_bounds_on_the_index(m, first):
    bounds = [each for each in (-(2**31), first - 3, first, first + 9, first + 33, 2**31 - 1) if each >= -(2**31)]
    for length, low, high in product((14, 33, 110), bounds, bounds):
        v, out = whole((3, 112)), np.ones((3, 3, 112), "i4")
        m.between(first, length, low, high, v, out)
        x, inside, expected = first + np.arange(length), v[:, :length], np.ones_like(out)
        is_within = (x >= low) & (x <= high)
        expected[0, :, :length] = np.where((x > low) & (x < high), inside, 7)
        expected[1, 1:, :length] = np.where(is_within, inside[:-1], 1)
        expected[2, :, :length] = np.where(inside > 0, np.where(is_within, inside, 5), 1)
        assert_array_equal(out, expected)
