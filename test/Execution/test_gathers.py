"""Adds that their element's own point collects keep their totals, at the borders too."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import whole

# Only the first is too small to be gathered. Then rows that are aligned, odd and short, and very few of them.
PLANES = ((7, 9), (520, 528), (531, 523), (70001, 8), (4, 270001))


@pytest.mark.parametrize("shape", ((4, 5, 8), (33, 62, 132), (35, 61, 131), (1, 600, 512), (3, 30001, 3)))
def test_the_gradient_of_a_stencil(m, shape):
    seed, du = whole(shape, "f4"), whole(shape, "f4", seed=1)
    inner = np.zeros_like(seed)
    inner[1:-1, 1:-1, 1:-1] = seed[1:-1, 1:-1, 1:-1]
    taps = {2: (-1, 0, 0), 3: (1, 0, 0), 5: (0, -1, 0), 7: (0, 1, 1)}
    expected = du + seed + sum(weight * np.roll(inner, steps, (0, 1, 2)) for weight, steps in taps.items())
    m.diffuse.vjp(np.zeros_like(seed), np.zeros_like(seed), adj_u=du, adj_out=seed)
    assert_array_equal(du, expected)
    assert not seed.any()


@pytest.mark.parametrize("h, w", PLANES[:4])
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


@pytest.mark.parametrize("h, w", (*PLANES, (1, 270000), (2, 140000)))
def test_adds_of_what_the_kernel_replaces(m, h, w):
    v, out = whole((h, w), "f4"), whole((h, w, 2), "f4", seed=1)
    g = v.copy()
    expected = out + np.stack([np.roll(g, -1, 0) + 3 * g, 2 * np.roll(g, 1, 0) + np.arange(h)[:, None]], 2)
    m.drain(v, out)
    assert_array_equal(out, expected)
    assert_array_equal(v, g + 100)
