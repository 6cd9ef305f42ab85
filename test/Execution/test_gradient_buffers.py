"""Gradient and tangent buffers, and residuals. Every expected value is exact."""

import kernelc
import numpy as np
import pytest
from device import DEVICE, address_of, to_device, to_host
from harness import Layout, PlacedArray
from numpy.testing import assert_array_equal

N = 37
BODY = np.dtype([("pos", "f4", 2), ("id", "i4"), ("mass", "f4")])


def ramp(start=1):
    return np.arange(start, start + N, dtype="f4")


def full(shape, value):
    return np.full(shape, value, "f4")


def test_assigned_gradients_are_consumed_once(m):
    x, y = ramp(), ramp(5)
    dscale, dx, dy, dout, dlast = full((), 1), full(N, 1), full(N, 1), full((N, 4), 2), full((), 5)
    m.assign.vjp(
        3.0, x, y, full((N, 4), 0), full((), 0), adj_scale=dscale, adj_x=dx, adj_y=dy, adj_out=dout, adj_last=dlast
    )
    assert dscale == 1 + 2 * x @ y
    assert_array_equal(dx, 1 + 6 * y + 15 * (np.arange(N) == 0))
    assert_array_equal(dy, 1 + 6 * x + 2)
    assert_array_equal(dout, [[0, 2, 0, 2]] * N)
    assert dlast == 0


def test_absent_gradients(m):
    x, y, dy, dout = ramp(), ramp(5), full(N, 0), full((N, 4), 1)
    m.assign.vjp(3.0, x, y, full((N, 4), 0), full((), 0), adj_y=dy, adj_out=dout)
    assert_array_equal(dy, 3 * x + 1)
    m.assign.vjp(3.0, x, y, full((N, 4), 0), full((), 0), adj_y=dy)
    assert_array_equal(dy, 3 * x + 1)


@pytest.mark.parametrize("wanted", ["a", "b", "c", "ab", "ac", "bc", "abc"])
@pytest.mark.parametrize("shape", [(3, N), (5, 64)])
def test_a_gradient_does_not_depend_on_which_others_are_present(m, wanted, shape):
    random = np.random.default_rng(0)
    a, b, c, seed = (random.integers(1, 9, size).astype("f4") for size in [shape, (*shape, 2)] * 2)
    expected = {"a": (seed * b).sum(-1) * c, "b": seed * (a * c)[..., None], "c": (seed * b).sum(-1) * a}
    buffers = {f"adj_{name}": np.zeros_like(expected[name]) for name in wanted}
    m.three_factors.vjp(a, b, c, np.zeros_like(b), adj_out=seed, **buffers)
    for name in wanted:
        assert_array_equal(buffers[f"adj_{name}"], expected[name])


def test_absent_tangents(m):
    x, y, out, tout = ramp(), ramp(5), full((N, 4), 0), full((N, 4), 9)
    m.assign.jvp(3.0, x, y, out, full((), 0), tan_y=full(N, 1), tan_out=tout)
    assert_array_equal(out[:, 0], 3 * x * y)
    assert_array_equal(tout.T, [3 * x, full(N, 10), full(N, 0), full(N, 9)])


def test_one_buffer_for_two_parameters(m):
    x, dx = ramp(), full(N, 0)
    m.assign.vjp(3.0, x, x, full((N, 4), 0), full((), 0), adj_x=dx, adj_y=dx, adj_out=full((N, 4), 1))
    assert_array_equal(dx, 6 * x + 1)


def test_buffers_have_strides_of_their_own(once):
    x, y = ramp(), ramp(5)
    dx, dout = to_device(full(N, 0)), to_device(full((4, N), 1))
    arrays = map(to_device, (x, y, full((N, 4), 0), full((), 0)))
    once.raw.assign.vjp(3.0, *arrays, adj_x=dx[::-1], adj_out=dout.T)
    assert_array_equal(to_host(dx)[::-1], 3 * y)
    assert_array_equal(to_host(dout)[:, 0], [0, 1, 0, 1])


def test_half_floats_have_f32_derivatives(m):
    x, out, seed = ramp().astype("f2"), np.zeros(N, "f2"), 2.0**20  # Past the range of f16.
    dscale, dx, tout = full((), 0), full(N, 0), full(N, 0)
    m.halves.vjp(0.5, x, out, adj_scale=dscale, adj_x=dx, adj_out=full(N, seed))
    m.halves.jvp(0.5, x, out, tan_x=full(N, seed), tan_out=tout)
    assert_array_equal([dx, tout], [seed * ramp()] * 2)
    assert dscale == seed * ramp() @ ramp()


@pytest.mark.parametrize("rounds", [0, 1, 2, 19])
def test_structs_in_a_local_array(m, rounds):
    def bodies(*fields):
        return np.array([fields] * N, BODY)

    order = -1 if rounds % 2 else 1
    power, slope = 2.0**rounds, rounds * 2.0 ** (rounds - 1)
    given, moved = bodies((3, 5), 4, 2), bodies((0, 0), 0, 0)
    dgiven, dmoved, tmoved = bodies((0, 0), 8, 0), bodies((1, 0), 9, 6), bodies((1, 1), 9, 6)
    m.bodies.vjp(given, moved, rounds, adj_given=dgiven, adj_moved=dmoved)
    assert_array_equal(dgiven, bodies((power, 0)[::order], 8, slope * (3, 5)[rounds % 2]))
    assert_array_equal(dmoved, bodies((0, 0), 9, 6))
    m.bodies.jvp(given, moved, rounds, tan_given=bodies((0, 0), 8, 1), tan_moved=tmoved)
    assert_array_equal(tmoved, bodies((3 * slope, 5 * slope)[::order], 9, 6))


def test_residuals_in_a_loop(m):
    rows, drows = np.array([[2, 3, 4, 5]] * N, "f4"), np.array([[0, 0, 1, 1]] * N, "f4")
    m.running_products.vjp(rows, adj_rows=drows)
    assert_array_equal(rows, [[2, 6, 24, 120]] * N)
    assert_array_equal(drows, [[72, 48, 36, 24]] * N)


def test_python_supplies_a_required_buffer(m):
    for launch in (m.running_products.vjp, m.running_products.jvp):
        rows = full((N, 3), 2)
        launch(rows)
        assert_array_equal(rows, [[2, 4, 8]] * N)


@pytest.mark.parametrize(("first", "stride", "rounds"), [(5, -2, 2), (5, -1, 1), (0, -1, 2), (5, -2, -1)])
def test_residuals_in_stepped_loops_and_branches(m, first, stride, rounds):
    row = np.array([2, 3, 2, -2, 3, 2], "f4")
    a, da, expected = np.tile(row, (N, 1)), full((N, 6), 1), full((N, 6), 1)
    power = 2 ** max(rounds, 0)
    expected[1:, first:0:stride] = np.where(row > 0, power * row ** (power - 1), 1)[first:0:stride]
    m.square_some.vjp(a, first, stride, rounds, adj_a=da)
    assert_array_equal(da, expected)


def test_results_of_atomics_are_residuals(m):
    x = np.stack([ramp(), np.where(np.arange(N) % 3, -1, ramp(50))], axis=1)
    count, out, dx, seeds = np.zeros((), "i4"), full(2 * N, 0), full((N, 2), 0), np.arange(2 * N, dtype="f4")
    m.compact.vjp(x, count, out, adj_x=dx, adj_out=seeds.copy())
    assert count == (x > 0).sum()
    seed_of = dict(zip(out, seeds, strict=True))
    assert_array_equal(dx.ravel(), [2 * value * seed_of[value**2] if value > 0 else 0 for value in x.ravel()])


def test_a_view_that_is_read_and_written_requires_its_buffer(once):
    a, da = to_device(ramp()), to_device(full(N, 1))
    once.square_view.vjp(address_of(a), address_of(da), N)
    assert_array_equal(to_host(da), 2 * ramp())
    with once.faulting("view<mut f32>", "'adjoint' cannot be 0"):
        once.square_view.vjp(address_of(a), 0, N)


@pytest.mark.parametrize("layout", Layout)
@pytest.mark.parametrize(
    "indices", [(2, 0, 0, 0), (0, 8, 0, 0), (0, -1, 0, 0), (0, 0, 7, 1), (0, 0, -3, 0), (0, 0, 6, 2)]
)
def test_the_backward_launch_checks_indices_itself(once, layout, indices):
    placed = [PlacedArray(full(8, 1), layout) for _ in range(4)]
    x, out, dx, dout = (array.argument() for array in placed)
    at = to_device(np.array([indices] * N, "i4"))
    _, backward = once.raw.look_up._prepare_vjp((x, at, out), {"adj_x": dx, "adj_out": dout, "device": DEVICE})
    backward()
    with pytest.raises(kernelc.Fault, match="out of bounds"):
        kernelc.sync()
    for array in placed:
        array.copy_back()
