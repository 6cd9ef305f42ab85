"""A product gives what its own programs would, whichever tiles a GPU runs in their place."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import product, signs, whole

# On an H100, tiles of 192 x 192 fill one wave or two of these.
SQUARE = [(2304, 2048), (2290, 2008), (4600, 2056)]


def check_tiny(m, rows, columns, height, width, inner=136):
    a, b, bias = signs(height + 70, inner), signs(inner, width + 72, seed=1), whole(width, "f4", -9, 9)
    c = signs(height, width, seed=2)
    covered, expected = np.s_[: 16 * rows, : 32 * columns], c.astype("f4")
    expected[covered] += (product(a[:height], b[:, :width]) + bias)[covered]
    m.tiny(rows, columns, a, b, bias, c)
    assert_array_equal(c, expected)


@pytest.mark.parametrize("height", [1, 16, 40, 64, 100])
@pytest.mark.parametrize("width", [8, 32, 56, 136, 16400])
def test_a_grid_that_is_shorter_than_a_tile(once, height, width):
    check_tiny(once, -(-height // 16), -(-width // 32), height, width)


@pytest.mark.parametrize("rows, columns", [(1, 9), (2, 1), (3, 3), (4, 2), (9, 9)])
def test_a_short_grid_that_covers_more_or_less(m, rows, columns):
    check_tiny(m, rows, columns, 50, 72)


def test_pairs_of_three_warpgroups(once):
    check_tiny(once, 144, 63, 2290, 2008, inner=776)


@pytest.mark.parametrize("height, width", [(17000, 24), *SQUARE])
@pytest.mark.parametrize("inner", [8, 328])
def test_large_results_from_tiny_tiles(once, height, width, inner):
    check_tiny(once, -(-height // 16), -(-width // 32), height, width, inner)


# The last programs overlap their neighbours along one side or both.
@pytest.mark.parametrize("rows, columns", [(139, 61), (144, 61), (139, 64), (127, 63), (63, 59)])
def test_a_large_grid_that_ends_before_the_result(once, rows, columns):
    check_tiny(once, rows, columns, 2304, 2048)


@pytest.mark.parametrize("height", [5, 32, 50])
def test_windows_without_masks(m, height):
    a, b, c = signs(32, 256), signs(256, 200, seed=1), np.ones((height, 200), "f4")
    m.unmasked(a, b, c)
    assert_array_equal(c, 1 + np.pad(product(a, b), ((0, 18), (0, 0)))[:height])


@pytest.mark.parametrize("rows, columns", [(0, 8), (8, 0), (8, 8), (520, 300), (1536, 1536), *SQUARE])
def test_programs_that_are_numbered_along_one_axis(m, rows, columns):
    a, b, c = signs(72, rows), signs(columns, 72, seed=1), np.ones((rows, columns), "f4")
    m.numbered(a, b, c)
    assert_array_equal(c, 1 + product(a.T, b.T))


# The last two widths allow no wide accesses.
@pytest.mark.parametrize(
    "rows, columns, width",
    [(100, 72, 72), (1536, 1536, 1536), (2304, 2048, 2048), (2290, 2008, 2004), (2290, 2008, 2006), (4100, 2048, 2047)],
)
def test_a_result_of_words_that_is_read_first(once, rows, columns, width):
    a, b, bias = signs(rows, 136), signs(136, columns, seed=1), whole(columns, "f4", -9, 9)
    c = whole((rows, width), "f4", seed=2)
    expected = (product(a, b) + bias)[:, :width] + 2 * c
    once.updated(a, b, bias, c)
    assert_array_equal(c, expected)


@pytest.mark.parametrize("width", [64, 42])
def test_windows_of_words_keep_their_order_and_their_fill(m, width):
    a, b, skip = signs(500, 72), signs(72, 64, seed=1), whole((400, width), "f4")
    c, d = whole((500, 64), "f4", -9, 9), np.zeros((500, 64), "f2")
    expected = product(a, b) - np.pad(skip, ((3, 97), (0, 64 - width)), constant_values=5), product(a, b) + c
    m.exchanged(a, b, skip, c, d)
    assert_array_equal(c, expected[0])
    assert_array_equal(d, expected[1])
