"""Atomics on every width give the old value and lose no update."""

import math

import numpy as np
import pytest
from arithmetic import DTYPE, INTEGERS, edges
from numpy.testing import assert_array_equal
from samples import LONG, SHAPES, pairs, whole

TYPES = (*INTEGERS, "f16", "f32", "f64")
# By row. Those for exchange and compare-and-swap depend on the order.
COMBINERS = {0: np.add, 1: np.fmin, 2: np.fmax, 5: np.bitwise_and, 6: np.bitwise_or, 7: np.bitwise_xor}


def rows_of(type):
    return 8 if type in INTEGERS else 5


def update(m, type, cells, v):
    old = np.zeros((len(cells), len(v)), v.dtype)
    m[f"update_{type}"](cells, v, old)
    return old


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("type", TYPES)
def test_one_update_of_each_cell(m, type):
    values = edges(type) if type in INTEGERS else [-np.inf, -2.5, -1, 0, 1, 1.5, 1000, np.inf, np.nan]
    start, v = pairs(values, DTYPE[type])
    cells = np.tile(start, (rows_of(type), 1))
    old = update(m, type, cells, v)
    assert_array_equal(old, np.broadcast_to(start, old.shape))
    assert_array_equal(cells[3:5], [v, np.where(start == 1, v, start)])
    for row in COMBINERS.keys() & range(len(cells)):
        assert_array_equal(cells[row], COMBINERS[row](start, v), COMBINERS[row].__name__)


@pytest.mark.parametrize("type", TYPES)
def test_many_updates_of_neighbouring_cells(m, type):
    # Every partial sum is exact, even in f16.
    count, cell_count = (300, 5) if type == "f16" else (2000, 5)
    v = whole((count, cell_count), DTYPE[type], -6, 7)
    v[v == 1] = 2
    cells = np.ones((rows_of(type), cell_count), v.dtype)
    old = update(m, type, cells, v.ravel()).reshape(-1, *v.shape)
    everything = np.vstack([np.ones_like(v[:1]), v])
    for row in COMBINERS.keys() & range(len(cells)):
        assert_array_equal(cells[row], COMBINERS[row].reduce(everything, dtype=v.dtype), COMBINERS[row].__name__)
    for row, written in ((0, old[0] + v), (3, v)):
        # Each value that a cell held was seen by exactly one update, or is still there.
        held, seen = np.vstack([everything[:1], written]), np.vstack([old[row], cells[row]])
        assert_array_equal(np.sort(held, axis=0), np.sort(seen, axis=0))
    has_won = old[4] == 1
    assert_array_equal(has_won.sum(0), 1)
    assert_array_equal(cells[4], v.T[has_won.T])


def test_a_counter_hands_out_each_slot_once(m):
    values, count, kept = whole(LONG, low=0, high=10**6), np.zeros((), "i4"), np.zeros(LONG, "i4")
    m.compact(values, count, kept)
    assert_array_equal(np.sort(kept[:count]), np.sort(values[values % 3 == 0]))


def test_a_loop_around_compare_and_swap_ends(m):
    factors, product = whole(500, "u4", 0, 1000) * 2 + 1, np.ones((), "u4")
    m.multiply(factors, product)
    assert product == math.prod(factors.tolist()) % 2**32


def test_atomics_on_fields_and_vectors(m):
    points, box = whole((3000, 2), "f4", -(10**6), 10**6), np.zeros(1, m.raw.dtype("Box"))
    m.enclose(points, box)
    assert_array_equal(box, np.array([(points.min(0), points.max(0), 3000)], box.dtype))


@pytest.mark.parametrize("high, k", [(100, 1), (1, 2**30)])
def test_extremes_of_a_grid_and_of_its_rows(m, high, k):
    for shape in (*SHAPES, (3, 70_001), (40_001, 12)):
        v = whole(shape, low=-100, high=high)
        bytes_, words = np.full(2, -5, "i1"), np.full(2, 60_000, "u2")
        rows, lows = np.full(shape[0], np.nan), np.full(shape[0], 2**40)
        m.peaks(v, k, bytes_, words, rows, lows)
        assert_array_equal(bytes_, [-5, v[v > 0].max(initial=-5)])
        assert_array_equal(words, [60_000, v[v > 0].min(initial=60_000)])
        assert_array_equal(rows, np.fmax.reduce(np.where(v % 2 == 0, v, np.nan), axis=1))
        assert_array_equal(lows, v.min(axis=1).astype("i8") << 32)
