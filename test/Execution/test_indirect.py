"""Clamped and computed indices, for which the fast variants split borders, overlap trips and keep tallies."""

import numpy as np
from numpy.testing import assert_array_equal
from samples import LENGTHS, LONG, whole


def test_a_filter_with_clamped_edges(m):
    random = np.random.default_rng(0)
    weights = random.integers(-9, 9, (5, 5), "i4")
    for height, width in ((1, 1), (2, 3), (6, 5), (7, 48), (5, 131), (9, 320)):
        image, out = random.integers(0, 256, (height, width), "u1"), np.zeros((height, width), "i4")
        m.blur(image, weights, out)
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, 2, "edge"), (5, 5))
        assert_array_equal(out, (windows * weights).sum((2, 3)))


def test_a_clamp_that_is_used_as_a_value_too(m):
    for n in LENGTHS:
        for reach in (0, 3, 1000):
            v, out, i = whole(n, "f4"), np.zeros((n, 2), "f4"), np.arange(n)
            m.slopes(v, reach, out)
            ahead = np.minimum(i + reach, n - 1)
            assert_array_equal(out, np.stack([v[ahead] - v[np.maximum(i - 1, 0)], ahead], 1))


def sparse_rows():
    """Rows of 0 to 20 entries, and last one whose range runs backwards."""
    random = np.random.default_rng(0)
    starts = np.append(np.arange(22).cumsum(), 5).astype("i4")
    count = int(starts.max())
    return starts, random.integers(0, 50, count, "i4"), random.random(count) < 0.7, random.integers(0, 9, 50) * 1.0


def test_rows_of_every_length_keep_their_order(m):
    starts, columns, flags, x = sparse_rows()
    out = np.zeros((len(starts) - 1, 2))
    m.rows(starts, columns, flags, x, out)
    for row, results in enumerate(out):
        total, last = 0, -1
        for k in range(starts[row], starts[row + 1]):
            last = x[columns[k]]
            total = 2 * (total % 1000) + last * flags[k]
        assert_array_equal(results, [total, last])


def test_the_first_bad_index_of_a_row_is_the_fault(m):
    starts, columns, flags, x = sparse_rows()
    columns[starts[20] + 2 : starts[20] + 4] = 2**30, -7
    with m.faulting("x[columns[k]]", f"index {2**30} is out of bounds"):
        m.rows(starts, columns, flags, x, np.zeros((len(starts) - 1, 2)))


def test_a_range_that_leaves_its_array_faults_at_once(m):
    _, columns, flags, x = sparse_rows()
    with m.faulting("x[columns[k]]", f"index {len(columns)} is out of bounds"):
        m.rows(np.array([3, 2**31 - 1], "i4"), columns, flags, x, np.zeros((1, 2)))


def test_tallies_of_small_and_large_arrays(m):
    for n, bins in ((1, 2), (33, 9), (LONG, 100), (LONG, 5000)):
        keys = np.random.default_rng(n).integers(0, bins, n, "i4")
        small, halves, seen = np.ones(7, "i4"), np.ones(bins, "f4"), np.zeros((3, 5), "i8")
        m.take_seen(seen)
        m.tallies(keys, small, halves)
        m.take_seen(seen)
        assert_array_equal(small, 1 + np.bincount(keys % 7, minlength=7))
        assert_array_equal(halves, 1 + np.bincount(keys, keys % 2, bins) / 2)
        expected = np.zeros((3, 5), "i8")
        np.add.at(expected, (keys % 3, keys % 5), keys.astype("i8") << 32)
        assert_array_equal(seen, expected)


def test_a_fault_leaves_no_thread_waiting_for_a_tally(m):
    keys = np.arange(LONG, dtype="i4") % 10
    keys[LONG // 2] = 11
    with m.faulting("any[key]", "index 11 is out of bounds"):
        m.tallies(keys, np.zeros(7, "i4"), np.zeros(10, "f4"))
