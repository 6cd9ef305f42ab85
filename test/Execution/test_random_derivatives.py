"""For random programs, reverse mode agrees with forward mode, and forward mode with finite differences."""

import numpy as np
from differentiable_generator import LENGTH, module_of, program
from harness import Kernels, Layout

POINTS = 37
BOUND = 6  # `m`, for loops whose trip count is known at launch.
SHAPES = {"s": (), "a": POINTS, "table": LENGTH, "own": (POINTS, LENGTH), "out": POINTS, "sums": LENGTH}
WRITTEN = ("own", "out", "sums")
STEP = 1e-7


def random_values(rng):
    return {name: np.array(rng.uniform(-1, 1, shape)) for name, shape in SHAPES.items()}


def copies(values, prefix=""):
    return {prefix + name: value.copy() for name, value in values.items()}


def flat(values, names, prefix=""):
    return np.concatenate([values[prefix + name].ravel() for name in names])


def launch(function, values, steps, **buffers):
    """Gives the written arrays."""
    arrays = copies(values)
    function(s=float(arrays.pop("s")), steps=steps, m=BOUND, **arrays, **buffers)
    return flat(arrays, WRITTEN)


def forward_mode(kernel, values, steps, direction):
    tangents = {**copies(direction, "tan_"), "tan_s": float(direction["s"])}
    return launch(kernel.jvp, values, steps, **tangents), flat(tangents, WRITTEN, "tan_")


def reverse_mode(kernel, values, steps, seeds):
    gradients = copies(seeds, "adj_")
    return launch(kernel.vjp, values, steps, **gradients), flat(gradients, SHAPES, "adj_")


def check_against_differences(kernel, values, steps, direction, tangents):
    """A kink or a jump within the step spoils the difference on one side, which widens that element's tolerance."""
    before, at, after = (
        launch(kernel, {name: np.array(values[name] + step * direction[name]) for name in SHAPES}, steps)
        for step in (-STEP, 0, STEP)
    )
    left, right = (at - before) / STEP, (after - at) / STEP
    size = 1 + abs(at) + abs(tangents)
    error, spread = abs(tangents - (left + right) / 2), abs(right - left)
    is_tame = size < 1e3  # A chaotic loop leaves any step too long.
    np.testing.assert_array_less(error[is_tame], (spread + 1e-5 * size)[is_tame])
    assert np.mean(is_tame & (spread < 1e-3 * size)) > 0.5, "too few of the differences say anything"


def test_derivatives(seed):
    print(program(seed).text)  # pytest shows it if the test fails.
    rng = np.random.default_rng(seed)
    for layout in Layout:
        kernel = Kernels(*module_of(seed), layout)[program(seed).name]
        values, direction, seeds = (random_values(rng) for _ in range(3))
        steps = rng.integers(0, 40, POINTS, "i4")
        results = launch(kernel, values, steps)
        jvp_results, tangents = forward_mode(kernel, values, steps, direction)
        vjp_results, gradients = reverse_mode(kernel, values, steps, seeds)
        np.testing.assert_allclose([jvp_results, vjp_results], [results, results], rtol=1e-9, atol=1e-9)
        check_against_differences(kernel, values, steps, direction, tangents)

        # The buffers of inputs keep what they held, as if each input were also an output.
        inputs = [name for name in SHAPES if name not in WRITTEN]
        by_tangents = flat(seeds, SHAPES) * np.concatenate([flat(direction, inputs), tangents])
        by_gradients = gradients * flat(direction, SHAPES)
        assert abs(by_tangents.sum() - by_gradients.sum()) < 1e-11 * abs(by_tangents).sum(), layout.value
