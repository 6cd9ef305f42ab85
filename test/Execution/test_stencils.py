"""Points that share their loads still see the border where it is."""

import numpy as np
from numpy.testing import assert_array_equal
from samples import LENGTHS, whole

PLANES = ((1, 1), (1, 16), (2, 4), (3, 5), (4, 32), (7, 48), (6, 50), (5, 1040), (130, 272))


def moved(u, *steps):
    """Element `i` is `u[i + steps]`, or zero outside."""
    padded = np.pad(u, [(2, 2)] * len(steps) + [(0, 0)] * (u.ndim - len(steps)))
    return padded[tuple(slice(2 + step, 2 + step + extent) for step, extent in zip(steps, u.shape, strict=False))]


def test_a_test_for_the_interior(m):
    for shape in (
        (1, 1, 1),
        (2, 3, 4),
        (3, 3, 4),
        (4, 5, 8),
        (5, 7, 13),
        (3, 9, 132),
        (9, 3, 1028),
        (70, 20, 260),
        (3, 4, 257),
    ):
        u, out = whole(shape, "f4"), np.zeros(shape, "f4")
        taps = {2: (-1, 0, 0), 3: (1, 0, 0), 5: (0, -1, 0), 7: (0, 1, 1), 11: (0, 0, -1)}
        expected, inside = u.copy(), (slice(1, -1),) * 3
        expected[inside] += sum(weight * moved(u, *steps) for weight, steps in taps.items())[inside]
        m.cross(u, out)
        assert_array_equal(out, expected)


def test_a_test_for_each_neighbour(m):
    for h, w in PLANES:
        u, taps, out = whole((h, w, 2), "f4"), whole(3, "f4", seed=1), np.zeros((h, w, 2), "f4")
        expected = moved(u, 0, -2) + 2 * moved(u, -1, 1) + np.pad(taps, (0, h))[:h, None, None] * moved(u, 1, 0)
        expected[0] -= moved(u, 0, 1)[0]
        m.padded(u, taps, out)
        assert_array_equal(out, expected)


def test_both_sides_store(m):
    for shape in PLANES:
        u, out = whole(shape, "i2"), np.zeros(shape, "i2")
        expected = -u
        expected[1:, 1:-1] = (u + 2 * moved(u, -1, 0) + 3 * moved(u, 0, -1) + 5 * moved(u, 0, 1))[1:, 1:-1]
        m.both_sides(u, out)
        assert_array_equal(out, expected)


def test_loads_under_a_flag_and_from_a_shorter_array(m):
    for n in LENGTHS:
        flags, a, short = whole(n, "u1", low=0, high=2), whole(n, "f8", seed=1), whole(n * 2 // 3, "f8", seed=2)
        out = np.zeros(n)
        m.choose(flags, a, short, out)
        assert_array_equal(out, np.where(flags, a, -1) + np.pad(short, (0, n - len(short)), constant_values=100))


def test_indices_clamped_to_the_grid(m):
    for h, w in PLANES:
        image, weights, out = whole((h, w), "u1", low=0, high=256), whole((3, 5)), np.zeros((h, w), "i4")
        padded = np.pad(image, ((1, 1), (2, 2)), "edge").astype("i4")
        m.clamped(image, weights, out)
        assert_array_equal(out, sum(c * padded[dy : dy + h, dx : dx + w] for (dy, dx), c in np.ndenumerate(weights)))


def test_indices_clamped_to_other_limits(m):
    for h, w in PLANES[2:]:
        u, other, out, x = whole((h, w), "f4"), whole(10, "f4", seed=1), np.zeros((h, w), "f4"), np.arange(2, w - 1)
        columns = {2: np.minimum(x + 1, w - 2), 3: np.maximum(x - 1, 3), 5: np.minimum(x + 1, w - 3)}
        expected = out.copy()
        expected[1:, x] = u[:-1, np.maximum(x - 1, 2)] + sum(c * u[1:, at] for c, at in columns.items())
        expected[1:, x] += 7 * other[np.minimum(x, 9)]
        m.inner(u, other, out)
        assert_array_equal(out, expected)


def test_whether_a_clamp_changed_an_index(m):
    for h, w in PLANES:
        u, out, x = whole((h, w), "f4"), np.zeros((h, w), "f4"), np.arange(w)
        m.unclamped(u, out)
        assert_array_equal(out, np.where(x + 2 < w, moved(u, 0, 2), 100) + np.where(x < 2, 1000, 2 * moved(u, 0, -2)))


def test_indices_that_wrap_or_are_mirrored(m):
    for h, w in (*PLANES, (2, 2), (3, 3), (9, 1), (5, 301)):
        u, out, x = whole((h, w)), np.zeros((h, w), "i4"), np.arange(w)
        taps = {1: (1, -1), 2: (-1, 2), 3: (0, -2), 5: (0, -1), 7: (0, 1)}
        expected = sum(weight * np.roll(u, np.negative(steps), (0, 1)) for weight, steps in taps.items())
        m.periodic(u, out)
        assert_array_equal(out, expected + 11 * u[:, np.minimum(abs(x - 1), w - 1)])


def test_remainders_near_their_divisor(m):
    for n in LENGTHS:
        out, i = np.zeros((n, 4), "i4"), np.arange(n)
        m.remainders(out)
        assert_array_equal(out.T, [np.fmod(i - 3, n), (i + 2) % n, (n - i) % n, (i - 1) % -n])


def test_a_range_leaves_the_border_alone(m):
    for shape in (*PLANES, (3, 4), (5, 301)):
        u, out, inside = whole(shape, "f4"), whole(shape, "f4", seed=1), (slice(1, -1), slice(1, -2))
        expected = out.copy()
        expected[inside] = (moved(u, -1, 0) + 2 * moved(u, 1, 0) + 3 * moved(u, 0, -1) + 5 * moved(u, 0, 2))[inside]
        m.within_range(u, out)
        assert_array_equal(out, expected)


def test_a_return_leaves_the_border_alone(m):
    for shape in (*PLANES, (5, 301)):
        u, out = whole(shape, "f4"), whole(shape, "f4", seed=1)
        expected = out.copy()
        expected[1:, 2:-1] = (moved(u, -1, 0) + 2 * moved(u, 0, -2) + 3 * moved(u, 0, 1))[1:, 2:-1]
        m.one_side_stores(u, out)
        assert_array_equal(out, expected)
