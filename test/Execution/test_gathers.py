"""Adds that their element's own point collects keep their totals, at the borders too."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import whole

# A GPU gathers all but the first two, and the CPU those with short rows. Rows are aligned, odd, short, or very few.
PLANES = ((7, 9), (300, 173), (730, 728), (731, 723), (70001, 8), (4, 530001))


@pytest.mark.parametrize("shape", ((4, 5, 8), (65, 62, 132), (67, 61, 131), (1, 1100, 512), (3, 60001, 3)))
def test_the_gradient_of_a_stencil(m, shape):
    seed, du = whole(shape, "f4"), whole(shape, "f4", seed=1)
    inner = np.zeros_like(seed)
    inner[1:-1, 1:-1, 1:-1] = seed[1:-1, 1:-1, 1:-1]
    taps = {2: (-1, 0, 0), 3: (1, 0, 0), 5: (0, -1, 0), 7: (0, 1, 1)}
    expected = du + seed + sum(weight * np.roll(inner, steps, (0, 1, 2)) for weight, steps in taps.items())
    m.diffuse.vjp(np.zeros_like(seed), np.zeros_like(seed), adj_u=du, adj_out=seed)
    assert_array_equal(du, expected)
    assert not seed.any()


@pytest.mark.parametrize("h, w", PLANES[:5])
@pytest.mark.parametrize("absent", (None, "adj_now", "adj_before", "adj_out"))
def test_clamped_neighbours_and_absent_buffers(m, h, w, absent):
    names = ("adj_now", "adj_before", "adj_out")
    buffers = {name: whole((h, w), "f4", seed=number) for number, name in enumerate(names)}
    seed, (y, x) = buffers["adj_out"] * (absent != "adj_out"), np.indices((h, w))
    expected = {"adj_now": buffers["adj_now"].copy(), "adj_before": buffers["adj_before"] - seed, "adj_out": 0 * seed}
    neighbours = {1: (np.maximum(y - 1, 0), x), 2: (np.minimum(y + 1, h - 1), x), 3: (y, np.maximum(x - 2, 0))}
    for weight, at in neighbours.items():
        np.add.at(expected["adj_now"], at, weight * seed)
    buffers.pop(absent, None)
    m.leap.vjp(*(np.zeros_like(seed) for _ in range(3)), **buffers)
    for name, buffer in buffers.items():
        assert_array_equal(buffer, expected[name], name)


@pytest.mark.parametrize("h, w", PLANES)
def test_adds_that_leave_the_grid(m, h, w):
    v, out = whole((h, w), "f8"), whole((h, w), "f8", seed=1)
    # No point reads these, so they must not show in a sum.
    v[:2] = v[-1] = v[:, 0] = v[:, -3:] = np.nan
    g, expected = v[2:-1, 1:-3], out.copy()
    expected[:-3, 4:] += g
    expected[3:, 1:-3] -= 2 * g
    expected[2:-1, :-4] += 3 * g * (g > 1)
    expected[2:-1, 1:-3] += g <= 1
    m.spill(v, 1.0, out)
    assert_array_equal(out, expected)


@pytest.mark.parametrize("h, w", (*PLANES, (1, 530000), (2, 270000)))
def test_adds_of_what_the_kernel_replaces(m, h, w):
    v, out = whole((h, w), "f4"), whole((h, w, 2), "f4", seed=1)
    g = v.copy()
    expected = out + np.stack([np.roll(g, -1, 0) + 3 * g, 2 * np.roll(g, 1, 0) + np.arange(h)[:, None]], 2)
    m.drain(v, out)
    assert_array_equal(out, expected)
    assert_array_equal(v, g + 100)


@pytest.mark.parametrize("h, w", (*PLANES[:5], (1, 530000), (530000, 1)))
def test_a_periodic_filter(m, h, w):
    seed, du = whole((h, w), "f4"), whole((h, w), "f4", seed=1)
    taps = ((j, i) for j in (-1, 0, 1) for i in (-1, 0, 1))
    expected = du + sum((3 * j + i + 5) * np.roll(seed, (j, i), (0, 1)) for j, i in taps)
    m.torus.vjp(np.zeros_like(seed), np.zeros_like(seed), adj_u=du, adj_out=seed)
    assert_array_equal(du, expected)
    assert not seed.any()


@pytest.mark.parametrize("h, w", PLANES[:5])
def test_a_grid_short_of_the_border_with_sums(m, h, w):
    u, seed = whole((h, w), "f4", -2, 3), whole((h, w), "f4", -2, 3, seed=1)
    gain, du, dgain, inside = whole(h, "f4", seed=2), np.zeros((h, w), "f4"), np.zeros(h, "f4"), np.zeros((h, w), "f4")
    inside[1:-1, 2:-1] = seed[1:-1, 2:-1]
    border = seed - inside
    m.inset.vjp(u, gain, np.zeros_like(u), adj_u=du, adj_gain=dgain, adj_out=seed)
    taps = {1: (-1, 0), 2: (1, 1), 3: (0, -2)}
    assert_array_equal(du, sum(weight * np.roll(inside, steps, (0, 1)) for weight, steps in taps.items()))
    assert_array_equal(dgain, inside.sum(1))
    assert_array_equal(seed, border)


@pytest.mark.parametrize("h, w", (*PLANES, (530000, 1), (270000, 2), (110000, 5)))
def test_adds_at_the_ends_of_rows(m, h, w):
    v, out, (y, x) = whole((h, w), "f4"), whole((h, w), "f4", seed=1), np.indices((h, w))
    targets = {
        1: (y, (x - 1) % w),
        2: (y, np.maximum(x - 1, 0)),
        3: (np.maximum(y - 1, 0), np.minimum(x + 1, w - 1)),
        5: (np.minimum(y + 1, h - 1), np.minimum(np.where(x + 3 >= w, x + 3 - w, x + 3), w - 1)),
    }
    expected = out.copy()
    for weight, at in targets.items():
        np.add.at(expected, at, weight * v)
    m.row_ends(v, out)
    assert_array_equal(out, expected)
