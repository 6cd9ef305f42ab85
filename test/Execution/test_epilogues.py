"""The windows that a program reads and writes after its products hold the same, whichever way they travel."""

import numpy as np
import pytest
from device import DEVICE
from numpy.testing import assert_array_equal
from samples import product, signs

# On an H100, each block then runs two or three programs.
TALL = 128 * 340 - 5


def resized(matrix, columns):
    return np.pad(matrix[:, :columns], ((0, 0), (0, max(columns - matrix.shape[1], 0))))


def check_dense(m, rows, columns, trips, skip_columns, result_columns):
    a, b = signs(rows, 64 * max(trips, 1)), signs(64 * max(trips, 1), columns, seed=1)
    bias, skip = signs(columns, seed=2).astype("f4"), signs(rows, skip_columns, seed=3)
    c = np.full((rows, result_columns), 9, "f2")
    m.dense(trips, a, b, bias, skip, c)
    scaled = np.maximum(product(a, b) * (trips > 0) + bias, 0)
    assert_array_equal(c, resized(scaled, result_columns) + resized(skip, result_columns))


@pytest.mark.parametrize("trips", range(9))
def test_any_number_of_trips(once, trips):
    check_dense(once, TALL, 80, trips, 80, 80)


@pytest.mark.parametrize("rows, columns", [(2100, 4112), (TALL, 72), (100, 300)])
def test_windows_at_the_edge(m, rows, columns):
    check_dense(m, rows, columns, 2, columns, columns)


def test_pairs_of_blocks(once):
    check_dense(once, 128 * 141, 72, 12, 72, 72)


@pytest.mark.parametrize("skip_columns, result_columns", [(77, 80), (96, 75), (257, 255), (0, 8)])
def test_rows_that_bulk_copies_cannot_reach(once, skip_columns, result_columns):
    check_dense(once, TALL, 80, 2, skip_columns, result_columns)


def test_a_result_ends_inside_a_wide_piece(once):
    a, b, bias = signs(TALL, 64), signs(64, 80, seed=1), np.zeros(80, "f4")
    skip, c = signs(TALL, 80, seed=2), np.full((TALL, 80), 9, "f2")
    dense = once.raw.dense.on(DEVICE)
    once.launch(lambda a, b, bias, skip, c: dense(1, a, b, bias, skip[:, :70], c[:, :75]), a, b, bias, skip, c)
    assert_array_equal(c[:, :75], np.maximum(product(a, b), 0)[:, :75] + resized(skip[:, :70], 75))
    assert (c[:, 75:] == 9).all()


@pytest.mark.parametrize("down, right", [(0, 0), (3, 1), (-3, 0), (0, -2), (-200, -1), (0, 2**28 - 1)])
def test_windows_that_start_anywhere(once, down, right):
    a, b, c = signs(170, 256, 80), signs(80, 256, seed=1), signs(170, 250, 96, seed=2)
    rows, columns = np.arange(250) - down, np.arange(96) - 8 * right
    is_written = ((rows >= 0) & (rows < 256))[:, None] & (columns >= 0) & (columns < 256)
    expected = np.where(is_written, product(a, b)[:, rows.clip(0, 255)][..., columns.clip(0, 255)] + 2 * c, c)
    once.shifted(down, right, a, b, c)
    assert_array_equal(c, expected)


def test_a_program_sees_its_own_store(once):
    a, b = signs(TALL, 64), signs(64, 256, seed=1)
    c, sums = np.ones((TALL, 256), "f2"), np.zeros(TALL, "f4")
    once.reread(a, b, c, sums)
    assert_array_equal(c, product(a, b))
    assert_array_equal(sums, 2 * product(a, b).sum(1))


# Joined programs, those that are not, and slices.
@pytest.mark.parametrize("rows, inner, columns", [(3000, 144, 128 * 23), (TALL, 80, 112), (200, 8192, 128)])
def test_small_tiles_added_in_place(once, rows, inner, columns):
    a, b = signs(rows, inner), signs(inner, columns, seed=1)
    scales, c = signs(rows, 1, seed=2), signs(rows, columns, seed=3)
    expected = product(a, b) * scales + c
    once.small(a, b, scales, c)
    assert_array_equal(c, expected)


def test_a_launch_sees_all_of_the_one_before(once):
    a, bias, nothing = signs(TALL, 64), np.ones(64, "f4"), np.zeros((TALL, 0), "f2")
    turn, dense = np.roll(np.eye(64, dtype="f2"), 1, axis=1), once.raw.dense.on(DEVICE)

    def launch(a, turn, bias, nothing, c):
        for _ in range(10):
            dense(1, a, turn, bias, nothing, c)
            dense(1, c, turn, bias, nothing, a)

    expected = np.roll(a, 20, axis=1) + 20
    once.launch(launch, a, turn, bias, nothing, np.zeros_like(a))
    assert_array_equal(a, expected)


def test_two_results(once):
    a, b = signs(2 * TALL, 72), signs(72, 64, seed=1)
    c, before = np.zeros((2, len(a), 64), "f2")
    once.both(a, b, c, before)
    assert_array_equal(before, product(a, b))
    assert_array_equal(c, abs(before))


# On an H100 the first two take tiles of 192 columns, of which the last overlaps its neighbour. The others take 128.
@pytest.mark.parametrize("rows, columns", [(1500, 2048), (1300, 1784), (900, 2048), (1000, 1544)])
def test_grids_that_narrower_tiles_fill_better(once, rows, columns):
    check_dense(once, rows, columns, 3, columns, columns)
    test_small_tiles_added_in_place(once, rows, 72, columns)


@pytest.mark.parametrize("rows, result_columns", [(TALL, 40), (1500, 1096), (1500, 0)])
def test_a_grid_that_reaches_past_its_result(once, rows, result_columns):
    check_dense(once, rows, 528 if rows == TALL else 2048, 1, 64, result_columns)
