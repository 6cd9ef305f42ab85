"""Tile programs write their own rows and no others, whatever their neighbours do."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import whole

# Part of a warp, whole ones, and whole ones with a part.
COUNTS = (1, 64, 1003)


@pytest.mark.parametrize(
    "kernel, length, dtype",
    [
        ("pairs", 2, "f4"),
        ("triples", 3, "f8"),
        ("days", 7, "i4"),
        ("months", 12, "i2"),
        ("letters", 26, "u1"),
        ("percents", 101, "f4"),
    ],
)
def test_rows_of_any_length_and_type(m, kernel, length, dtype):
    for count in COUNTS:
        x, out = whole((count, length), dtype, low=0), np.zeros((count, length), dtype)
        m[kernel](x, out)
        assert_array_equal(out, x + x.sum(axis=1, keepdims=True, dtype=dtype))


@pytest.mark.parametrize("count", COUNTS)
def test_matrices(m, count):
    x, turned, signs = whole((count, 3, 5), "f4"), np.zeros((count, 5, 3), "f2"), np.zeros((count, 3, 5), bool)
    m.matrices(x, turned, signs)
    assert_array_equal(turned, x.transpose(0, 2, 1))
    assert_array_equal(signs, x < 0)


@pytest.mark.parametrize("count", COUNTS)
def test_values_that_are_indices_or_constants(m, count):
    rows, columns, sevens = (np.zeros((count, 5), "i4") for _ in range(3))
    m.indices(rows, columns, sevens)
    assert_array_equal([rows, columns], np.indices((count, 5)))
    assert_array_equal(sevens, 7)


@pytest.mark.parametrize("count", COUNTS)
def test_rows_that_data_picks(m, count):
    x, places = whole((count, 13), low=1), np.random.default_rng(0).permutation(2 * count)[:count]
    kept = np.arange(count) % 100 != 40
    out, expected = np.zeros((2 * count, 13), "i4"), np.zeros((2 * count, 13), "i4")
    m.scatter(x, places, out)
    expected[places[kept]] = x[kept]
    assert_array_equal(out, expected)


def test_no_neighbour_writes_a_row_that_is_out_of_bounds(m):
    x, places, out = whole((256, 13)), np.arange(256), np.zeros((256, 13), "i4")
    places[177] = 1 << 40
    with m.faulting("out[places[row]]", "out of bounds"):
        m.scatter(x, places, out)


@pytest.mark.parametrize("count", COUNTS)
def test_adds(m, count):
    x, segment = whole((count, 6), "f4"), whole(count, low=0, high=5)
    totals, own, expected = np.ones((5, 6), "f4"), np.ones((count, 6), "f4"), np.ones((5, 6), "f4")
    m.segments(x, segment, totals, own)
    np.add.at(expected, segment, x)
    assert_array_equal(totals, expected)
    assert_array_equal(own, 1 + x)


@pytest.mark.parametrize("count", COUNTS)
def test_a_program_reads_what_it_has_written(m, count):
    out = whole((count, 6, 9))
    expected = out.copy()
    m.history(out)
    for s in range(5):
        last = expected[:, s]
        expected[:, s + 1] = last[:, ::-1] + last[:, :1]
    assert_array_equal(out, expected)


@pytest.mark.parametrize("grid", [(1, 1, 1), (1, 2, 1), (17, 6, 3), (2, 3, 100)], ids=str)
def test_a_grid_of_several_axes(m, grid):
    x, bias, out = whole((*grid, 10)), whole((grid[2], 10), seed=1), np.zeros((*grid[::-1], 10), "i4")
    m.heads(x, bias, out)
    expected = x + bias + (x + bias).sum(axis=3, keepdims=True)
    expected[:, 0] = 0
    assert_array_equal(out.swapaxes(0, 2), expected)
