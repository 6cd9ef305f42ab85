"""Each length of a row puts the overlap of its steps, and their distance from its ends, somewhere else."""

import numpy as np
from numpy.testing import assert_array_equal
from samples import whole

# The tall grids are too large to run down their columns, and the last to do without prefetches.
SHAPES = [(3, w) for w in (*range(1, 52), 64, 80, 96, 511, 512)] + [(70, w) for w in range(16, 42)] + [(11_000, 96)]


def test_clamps_up_to_half_a_register_away_and_beyond(m):
    for h, w in SHAPES:
        v, out, x = whole((h, w)), np.zeros((h, w), "i4"), np.arange(w)
        m.far_clamps(v, out)
        assert_array_equal(out, sum(2**k * v[:, (x + by).clip(0, w - 1)] for k, by in enumerate((-4, 3, -7, 8, 9))))


def test_updates_happen_once(m):
    for shape in SHAPES:
        v, total, doubled = (whole(shape, "f4", seed=seed) for seed in range(3))
        expected_total, expected_doubled = total.copy(), doubled.copy()
        expected_total[1:, 3:-4] += v[:-1, :-7] + 2 * v[1:, 7:]
        expected_doubled[:, 1:] += doubled[:, 1:] + v[:, 1:]
        m.in_place(v, total, doubled)
        assert_array_equal(total, expected_total)
        assert_array_equal(doubled, expected_doubled)


def test_a_test_of_the_row_around_all_steps(m):
    for shape in SHAPES:
        v, out, expected = whole(shape, "f8"), np.ones(shape), np.ones(shape)
        expected[1:-1, 2:-2] += v[:-2, :-4] + 2 * v[2:, 4:] + 4 * v[:-2, 2:-2] + 8 * v[2:, 2:-2]
        m.inner_rows(v, out)
        assert_array_equal(out, expected)


def test_a_limit_within_the_row(m):
    for w in 7, 45, 600:
        for n in 1, 5, 16, 21, 44, 301, 700:
            v, out = whole((3, n)), np.zeros((3, w), "i4")
            m.one_limit(v, out)
            assert_array_equal(out, v[:, np.arange(w).clip(0, n - 1)])


def test_all_steps_round_alike(m):
    angles = np.linspace(0.1, 90, 500, dtype="f4")
    out = angles[:, None].repeat(70, 1)
    m.sines(angles, out)
    assert_array_equal(out, out[:, :1].repeat(70, 1))
    np.testing.assert_allclose(out[:, 0], np.sin(angles), atol=1e-6)
