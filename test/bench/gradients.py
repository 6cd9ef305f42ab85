"""Each gradient's seed and its right answer, on either device."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import workloads
from workloads import distance_to, interior, sum_of_neighbours


@dataclass
class GradientCase:
    kernel: str
    arguments: tuple  # Of the forward pass.
    buffers: dict[str, Any]  # By the names of their parameters. The last takes the seed.
    seed: Any
    error: Callable[[], float]  # Of the other buffers after one launch, if they held zeros.
    tolerance: float = 1e-5
    traffic: int | None = None

    def refill(self):
        """A launch consumes its seed."""
        list(self.buffers.values())[-1][...] = self.seed

    def reset(self):
        for buffer in self.buffers.values():
            buffer[...] = 0
        self.refill()


def saxpy(device, n):
    seed = device.normal(n)
    dx, dy, dout = (device.xp.empty_like(seed) for _ in range(3))
    return GradientCase(
        "saxpy",
        workloads.saxpy(device, n).arguments,
        {"adj_x": dx, "adj_y": dy, "adj_out": dout},
        seed,
        lambda: distance_to(2 * seed)(dx) + distance_to(seed)(dy),
        traffic=6 * seed.nbytes,
    )


def transform(device, n):
    """By the matrices alone, so that the launch need not read them."""
    frames, points, seed = device.normal(n, 3, 3), device.normal(n, 3), device.normal(n, 3)
    dframes, moved, dmoved = (device.xp.empty_like(like) for like in (frames, seed, seed))
    return GradientCase(
        "transform",
        (frames, points, moved),
        {"adj_frames": dframes, "adj_moved": dmoved},
        seed,
        lambda: distance_to(seed[:, :, None] * points[:, None, :])(dframes),
        traffic=2 * frames.nbytes + 3 * seed.nbytes,
    )


def stencil(device, *shape):
    seed = device.normal(*shape)
    du, dout = device.xp.empty_like(seed), device.xp.empty_like(seed)
    spread = device.xp.zeros([extent + 2 for extent in shape], "f4")
    interior(interior(spread))[...] = 0.1 * interior(seed)
    distance = distance_to(seed - 6 * interior(spread) + sum_of_neighbours(spread))
    arguments = (device.normal(*shape), device.xp.empty_like(seed))
    buffers = {"adj_u": du, "adj_out": dout}
    return GradientCase("stencil", arguments, buffers, seed, lambda: distance(du), traffic=4 * seed.nbytes)


def torus(device, *shape):
    seed = device.normal(*shape)
    du, dout = device.xp.empty_like(seed), device.xp.empty_like(seed)
    distance = distance_to(workloads.periodic_laplacian(device, seed))
    arguments = (device.normal(*shape), device.xp.empty_like(seed))
    buffers = {"adj_u": du, "adj_out": dout}
    return GradientCase("torus", arguments, buffers, seed, lambda: distance(du), traffic=4 * seed.nbytes)


def nbody(device, n):
    p, m, seed = device.normal(n, 3), abs(device.normal(n)), device.normal(n, 3)
    dp, dm, f, df = (device.xp.empty_like(array) for array in (p, m, p, p))
    sample = slice(None, None, -(n // 64 + 1))
    positions, masses, g = (device.to_host(array).astype("f8") for array in (p, m, seed))
    d = positions[sample, None] - positions[None]
    inverse_square = 1 / ((d * d).sum(2, keepdims=True) + 0.01)
    pull = masses[sample, None, None] * g[None] - masses[None, :, None] * g[sample, None]
    by_position = inverse_square**1.5 * (pull - 3 * inverse_square * (d * pull).sum(2, keepdims=True) * d)
    expected = ((dp, by_position.sum(1)), (dm, (inverse_square**1.5 * d * g[None]).sum((1, 2))))

    def error():
        return sum(distance_to(right)(device.to_host(buffer)[sample]) for buffer, right in expected)

    return GradientCase("nbody", (p, m, f), {"adj_p": dp, "adj_m": dm, "adj_f": df}, seed, error, tolerance=5e-4)


def matmul_f32(device, m, n, k):
    a, b = device.normal(m, k), device.normal(k, n)
    return _product(device, "matmul_f32", (a, b), (a, b), ("adj_a", "adj_b", "adj_c"))


def dense_layer(device, m, n, k):
    """The operands are PyTorch's tensors, since CuPy has no bf16."""
    operands = [device.to_torch(device.normal(*shape)).bfloat16() for shape in ((m, k), (k, n))]
    widened = [device.xp.from_dlpack(operand.float()) for operand in operands]
    return _product(device, "dense_layer", operands, widened, ("adj_inputs", "adj_weights", "adj_result"))


def _product(device, kernel, operands, widened, names):
    a, b = (operand.astype("f8") for operand in widened)
    seed = device.normal(len(a), b.shape[1])
    da, db, dc, c = (device.xp.empty_like(array) for array in (*widened, seed, seed))
    of_a, of_b = distance_to(seed @ b.T), distance_to(a.T @ seed)
    buffers = dict(zip(names, (da, db, dc), strict=True))
    return GradientCase(kernel, (*operands, c), buffers, seed, lambda: of_a(da) + of_b(db))


def logistic(device, n, steps):
    """Against the differential equation's own solution, which Euler's steps approach."""
    start, seed = device.xp.linspace(0.1, 0.9, n), device.xp.ones(n)
    dstart, end, dend = (device.xp.empty_like(start) for _ in range(3))
    distance = distance_to(math.e / (1 + (math.e - 1) * start) ** 2)
    buffers = {"adj_start": dstart, "adj_end": dend}
    return GradientCase("logistic", (steps, start, end), buffers, seed, lambda: distance(dstart), tolerance=2 / steps)
