"""Every program of a product runs once, however a GPU shares the grid among its blocks and launches."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import product, signs


# On an H100: fine parts alone; then one or more waves of programs, with short and long last ones.
# With the longer inner axis, blocks run in pairs.
@pytest.mark.parametrize(
    "count, rows, columns",
    [(3, 130, 272), (35, 129, 272), (76, 5, 272), (2, 1030, 4360), (204, 70, 16), (268, 3, 8), (340, 2, 16)],
)
@pytest.mark.parametrize("first, last, length", [(0, 5, 304), (1, 2, 304), (3, 1, 304), (8, 13, 816)])
def test_sums_that_start_from_memory(m, count, rows, columns, first, last, length):
    a, b, c = signs(count, rows, length), signs(length, columns, seed=1), signs(count, rows, columns, seed=2)
    inner, expected = slice(64 * first, 64 * last), c.astype("f4")
    expected[1:] += product(a[1:, :, inner], b[inner])
    m.layered(first, last, a, b, c)
    assert_array_equal(c, expected)


@pytest.mark.parametrize("trips", [3, 4, 11, 12, 13, 14, 15, 16, 17, 31])
def test_fine_parts_with_any_number_of_trips(m, trips):
    a, b, c = signs(2, 100, 2048), signs(2048, 144, seed=1), np.zeros((2, 100, 144), "f2")
    m.layered(1, 1 + trips, a, b, c)
    inner = slice(64, 64 * (1 + trips))
    assert_array_equal(c[1], product(a[1, :, inner], b[inner]))


def test_columns_that_outgrow_the_cache(m):
    a, b, c = signs(2, 2200, 1600), signs(1600, 2064, seed=1), np.zeros((2, 2200, 2064), "f2")
    m.layered(0, 1, a, b, c)
    assert_array_equal(c[1], product(a[1, :, :64], b[:64]))


@pytest.mark.parametrize("programs", [140, 340])
def test_other_tiles_in_shared_memory(m, programs):
    a, b, weights = signs(128 * programs - 9, 144), signs(144, 128, seed=1), signs(128, 32, seed=2)
    c, sums = np.ones((len(a), 32), "f4"), np.zeros(len(a), "f4")
    m.weighted(a, b, weights, c, sums)
    assert_array_equal(c, 1 + product(product(a, b), weights))
    assert_array_equal(sums, product(a, b).sum(1))


def test_programs_of_different_lengths(m):
    a, b, c = signs(128 * 140, 128), signs(128, 256, seed=1), np.ones((128 * 140, 256), "f4")
    is_summed = np.arange(128) < (np.arange(len(a)) // 128 % 3 * 64)[:, None]
    m.staircase(a, b, c)
    assert_array_equal(c, 1 + product(a * is_summed, b))


# The last has a long inner axis, so that what is left after a wave runs in slices.
@pytest.mark.parametrize("rows, inner, wide", [(70, 128, 208), (300, 192, 128 * 110), (8, 8192, 128 * 134)])
def test_a_part_beyond_one_result_still_writes_the_other(m, rows, inner, wide):
    a, b = signs(rows, inner), signs(inner, 48, seed=1)
    c, sums = np.zeros((rows, 48), "f2"), np.ones((rows, wide), "f4")
    m.loose(a, b, c, sums)
    assert_array_equal(c, product(a, b))
    assert_array_equal(sums, 2 + np.pad(product(a, b), ((0, 0), (0, wide - 48))))


# The last three leave some of the inner axis out.
@pytest.mark.parametrize("rows", [100, 128 * 270])
@pytest.mark.parametrize("inner, trips", [(8, 1), (64, 4), (72, 5), (104, 7), (96, 0), (96, 3), (400, 22)])
def test_short_trips_in_any_number(once, rows, inner, trips):
    a, b, c = signs(rows, inner), signs(40, inner, seed=1), np.ones((rows, 40), "f2")
    a[:, 16 * trips :] = np.nan
    once.narrow_steps(trips, a, b, c)
    assert_array_equal(c, product(a[:, : 16 * trips], b[:, : 16 * trips].T))


@pytest.mark.parametrize("inner", [1, 65, 128, 450])
def test_long_trips_in_any_number(once, inner):
    a, b, c = signs(inner, 128 * 270), signs(inner, 40, seed=1), np.ones((128 * 270, 40), "f2")
    once.wide_steps(a, b, c)
    assert_array_equal(c, product(a.T, b))
