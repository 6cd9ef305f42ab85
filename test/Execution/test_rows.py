"""However a row is cut, and wherever it starts in a cache line, each point runs once, on its own side of a border."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import whole

# Rows of odd length start at every alignment. The longer ones are aligned by a first, masked step.
# With AVX2 or AVX-512, a kernel without adds does not cut the shortest.
SHAPES = [(3, 1), (5, 7), (4, 16), (17, 65), (8200, 65), (3, 128), (3, 129), (33, 257), (3, 2001)]


@pytest.mark.parametrize("edge", [-500, 0, 77, 200, 2**31 - 100, 2**31 - 1, -(2**31)])
def test_comparisons_turn_at_the_right_point_and_wrap(m, edge):
    def wrapped(values):
        return np.asarray(values, "i8").astype("i4")

    for first in wrapped([edge - 250, edge - 243, edge + 1]):
        out, x = np.zeros(777, "i4"), wrapped(int(first) + np.arange(777))
        m.sides(int(first), edge, out)
        below, above = (wrapped(edge + distance).astype("u4") for distance in (-77, 160))
        signed = [x < edge, x <= wrapped(edge - 40), wrapped(edge + 70) < x, wrapped(edge + 99) <= x]
        tests = [*signed, x == wrapped(edge + 130), x.astype("u4") < below, x.astype("u4") > above]
        assert_array_equal(out, sum(test << bit for bit, test in enumerate(tests)))


@pytest.mark.parametrize("margin", [0, 1, 16, 37])
def test_margins(m, margin):
    for h, w in SHAPES:
        u, out = whole(h * w, "f4").reshape(h, w), np.zeros((h, w), "f4")
        m.margins(margin, u, out)
        x, expected = np.arange(margin, w - margin), -u
        expected[1:, x] = u[:-1, x] + 2 * u[1:, x - margin] + 3 * u[1:, x + margin]
        assert_array_equal(out, expected)


@pytest.mark.parametrize("reach", [-4, 1, 100])
def test_a_check_beside_a_border_still_faults(m, reach):
    with m.faulting("v[i + reach]", "out of bounds"):
        m.checked_margin(reach, whole(1000), np.zeros(1000, "i4"))


@pytest.mark.parametrize("n", [1, 15, 64, 211, 1003])
def test_components(m, n):
    a, b = whole(3 * n, "u1", 0, 256).reshape(n, 3), whole(2 * n, "f4", seed=1).reshape(n, 2)
    old, narrow, wide = b.copy(), np.zeros((n, 3), "u1"), np.zeros((n, 4))
    m.components(a, b, narrow, wide)
    assert_array_equal(narrow, a[:, [2, 0, 1]])
    assert_array_equal(wide, np.column_stack([a[:, 0], old, np.arange(n)]))
    assert_array_equal(b, old + (a[:, 1:2] > 40) * np.column_stack([a[:, 0], old[:, 0]]))

    v = whole(3 * n).reshape(n, 3)
    x, y, z = v.T.copy()
    m.chained(v)
    assert_array_equal(v.T, [y + z, x + y, x + y + z])


def check_fill(m, h, w):
    v, words, triples = whole(h * w).reshape(h, w), np.zeros((h, w), "i4"), np.zeros((h, w, 3), "i2")
    m.fill(v, words, triples)
    assert np.array_equal(words, np.pad(v[:, :-1], ((0, 0), (1, 0)), constant_values=-1))
    assert np.array_equal(triples, np.dstack([v, *np.mgrid[:h, :w]]))


def test_fill(m):
    for shape in SHAPES:
        check_fill(m, *shape)


def test_stores_that_go_past_the_caches(once):
    check_fill(once, 2500, 4001)


def test_overlapping_adds(m):
    for h, w in [*SHAPES, (300, 1001)]:
        v, sums, weights = whole(h * w).reshape(h, w), np.ones((h, w), "i4"), np.ones((h, w), "f4")
        m.spread(v, sums, weights)
        expected_sums, expected_weights = np.full((h, w), 2), np.full((h, w), 1.5)
        expected_sums[:, :-2] += np.where(v % 5 != 0, v, 0)[:, 2:]
        expected_sums[:, 2:] += 3 * v[:, :-2]
        expected_weights[:, 1:-1] += v[:, :-2]
        assert_array_equal([sums, weights], [expected_sums, expected_weights])


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 33, 5), (1, 70001, 3), (3, 301, 517), (1, 3, 70001)])
def test_bands(m, shape):
    d, h, w = shape
    a, out = whole(2 * d * h * w, "f4").reshape(*shape, 2), np.ones((d, w, h, 2), "f4")
    m.turned(a, out)
    assert_array_equal(out, 1 + a[:, ::-1].swapaxes(1, 2))


def test_segments_of_their_own_lengths(m):
    starts = np.append(0, whole(300, "i4", 0, 20).cumsum()).astype("i4")
    v, out = whole(int(starts[-1]), seed=1), np.zeros(300, "i4")
    m.segment_sums(starts, v, out)
    assert_array_equal(out, np.diff(np.append(0, v.cumsum())[starts]))


@pytest.mark.parametrize("period", [1, 7, 100, 2**31 - 50, -90])
def test_remainders_start_again_at_the_right_point(m, period):
    def remainder(values):
        return np.fmod(values.astype("i4").astype("i8"), period)

    for first in [-300, 0, 2**31 - 400]:
        signed, unsigned, folded = np.zeros(777, "i4"), np.zeros(777, "u4"), np.zeros(777, "i4")
        m.rotated(first, period, signed, unsigned, folded)
        x = first + np.arange(777)
        assert_array_equal([signed, folded], [remainder(x), remainder(remainder(x - 1) + period)])
        assert_array_equal(unsigned, x % 2**32 % (period % 2**32))


@pytest.mark.parametrize("shift", [0, 1, 33])
def test_periodic_borders(m, shift):
    for h, w in SHAPES:
        v, out, sums = whole(h * w).reshape(h, w), np.zeros((h, w), "i4"), np.zeros((h, w + 1), "i4")
        m.around(shift, v, out, sums)
        assert_array_equal(out, np.roll(v, -shift, 1) + 2 * np.roll(v, (-1, 1), (0, 1)))
        moved = np.pad(np.roll(v, shift, 1), ((0, 0), (0, 1)))
        assert_array_equal(sums, moved + (np.arange(w + 1) > 0))


def test_a_remainder_stays_behind_the_test_of_its_divisor(m):
    v, out = whole(5 * 203).reshape(5, 203), np.zeros((5, 203), "i4")
    m.guarded_remainders(0, v, out)
    assert_array_equal(out, -1)
    m.guarded_remainders(4, v, out)
    x = np.arange(203)
    assert_array_equal(out, x % 4 + v[np.arange(1, 6) % 4] + v + 1000 * (x < 3))


@pytest.mark.parametrize("n", [6, 16, 211, 1003])
def test_rows_read_and_written_backwards(m, n):
    v, narrow, out, wide = whole(n), whole(n, "u1", 0, 256), np.zeros(n, "i4"), np.zeros(n)
    m.mirrored(n - 1, v, narrow, out, wide)
    assert_array_equal(wide, narrow + np.arange(n)[::-1])
    assert_array_equal(out, np.append(v[5:], [0] * 5))


@pytest.mark.parametrize(("low", "high"), [(-900, -5), (5, 900), (-900, 900)])
def test_extremes_of_a_whole_grid(m, low, high):
    v = whole(211, "i4", low, high)
    ints, words = np.array([1000, -1000], "i4"), np.array([2**64 - 1, 0], "u8")
    reals = np.array([np.nan, -np.inf], "f4")
    m.extremes(v, ints, words, reals)
    chosen, even = v[v % 3 != 0], v[3:][v[3:] % 2 == 0]
    for found, values in [(ints, chosen), (words, chosen.astype("u8")), (reals, even)]:
        assert_array_equal(found, [values.min(), values.max()])
