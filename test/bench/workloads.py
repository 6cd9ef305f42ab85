"""Each kernel's inputs and its right answer, on either device.

`device.xp` is NumPy or CuPy. CuPy compiles every new operation, so the references use few kinds.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

POISON = 101  # Every element type can hold it, and no right answer is full of it.


@dataclass
class Case:
    kernel: str
    arguments: tuple  # The output is the last.
    error: Callable[[Any], float]  # Of the output after one launch.
    tolerance: float = 1e-5
    initial: Any = POISON  # What the output holds before that launch.
    traffic: int | None = None  # The fewest bytes that a launch moves, where memory is the limit.
    held: Any = None  # Arrays that the kernel knows only by address.

    @property
    def output(self):
        return self.arguments[-1]


def distance_to(expected):
    """The worst element's error, since a mean would hide one wrong element among millions."""
    expected = expected.ravel()
    scale = float(abs(expected).max())
    return lambda got: float(abs(got.ravel() - expected).max()) / scale


def streaming(kernel, arguments, expected, **options):
    """A case that reads or writes each of its arrays once."""
    options.setdefault("traffic", sum(getattr(argument, "nbytes", 0) for argument in arguments))
    return Case(kernel, arguments, distance_to(expected), **options)


def scattered(device, n, bits=64, first=0):
    """Distinct numbers below 2^bits that look random, as u64s. Each step can be undone, so none repeats."""
    x, mask = device.xp.arange(first, first + n, dtype="u8"), np.uint64(2**bits - 1)
    for odd in (0xD1342543DE82EF95, 0xA24BAED4963EE407, 0x9FB21C651E98DF25):
        x = x * np.uint64(odd) & mask
        x ^= x >> np.uint64(bits // 2)
    return x


def interior(array):
    return array[(slice(1, -1),) * array.ndim]


def sum_of_neighbours(array):
    """For each element of the interior."""
    total = 0
    for axis in range(array.ndim):
        for shifted in (slice(None, -2), slice(2, None)):
            total = total + array[tuple(shifted if other == axis else slice(1, -1) for other in range(array.ndim))]
    return total


def saxpy(device, n):
    x, y = device.normal(n), device.normal(n)
    return streaming("saxpy", (2.0, x, y, device.xp.empty_like(x)), 2 * x + y)


def loss(device, n):
    x, t = device.normal(n), device.normal(n)
    difference = x - t
    expected = (difference * difference).astype("f8").sum()
    return streaming("loss", (x, t, device.xp.empty((), "f4")), expected, initial=0, tolerance=1e-4)


def stencil(device, *shape):
    u = device.normal(*shape)
    expected = u.copy()
    interior(expected)[...] = interior(u) + 0.1 * (sum_of_neighbours(u) - 6 * interior(u))
    return streaming("stencil", (u, device.xp.empty_like(u)), expected)


def nbody(device, n):
    p, m = device.normal(n, 3), abs(device.normal(n))
    sample = slice(None, None, -(n // 64 + 1))  # An odd step meets every lane.
    positions = device.to_host(p).astype("f8")
    d = positions[None] - positions[sample, None]
    weights = device.to_host(m) * (np.einsum("ijk,ijk->ij", d, d) + 0.01) ** -1.5
    distance = distance_to(np.einsum("ijk,ij->ik", d, weights))
    return Case("nbody", (p, m, device.xp.empty_like(p)), lambda f: distance(device.to_host(f)[sample]), tolerance=2e-4)


def ragged(device, height, width):
    xp = device.xp
    shapes = [((3000 + 311 * k) * height // 8192, (6000 - 257 * k) * width // 8192) for k in range(8)]
    images = [device.normal(h, w, 3) for h, w in shapes]
    y, x = np.arange(height, dtype="i4"), np.arange(width, dtype="i4")
    which = (xp.asarray(y // 64 * 5)[:, None] + xp.asarray(x // 64 * 3)) % len(images)

    expected = xp.zeros((height, width, 3), "f4")
    for k, (image, (h, w)) in enumerate(zip(images, shapes, strict=True)):
        tiled = image.take(xp.asarray(y % h), axis=0).take(xp.asarray(x % w), axis=1)
        expected = xp.where((which == k)[..., None], tiled, expected)

    addresses = xp.asarray(np.array([device.address(image) for image in images], "u8"))
    heights, widths = (xp.asarray(np.array(extents, "i4")) for extents in zip(*shapes, strict=True))
    arguments = (addresses, heights, widths, which, xp.empty_like(expected))
    traffic = which.nbytes + 2 * expected.nbytes
    return streaming("ragged", arguments, expected, tolerance=0, traffic=traffic, held=images)


def mandelbrot(device, height, width):
    y, x = np.ogrid[:height, :width]
    c = ((-2 + 3 * x / width) + 1j * (-1 + 2 * y / height)).ravel()
    steps, alive, z = np.zeros(c.size, "i4"), np.arange(c.size), c
    for _ in range(256):
        inside = abs(z) <= 2
        alive, z = alive[inside], z[inside]
        steps[alive] += 1
        z = z * z + c[alive]

    def share_that_differs(out):
        return float((device.to_host(out).ravel() != steps).mean())

    # Rounding changes the count at some points on the set's edge.
    return Case("mandelbrot", (device.xp.empty((height, width), "i4"),), share_that_differs, tolerance=5e-3)


def blend(device, *shape):
    a, b = device.normal(*shape), device.normal(*shape)
    return streaming("blend", (0.25, a, b, device.xp.empty_like(a)), a + 0.25 * (b - a))


def relax(device, *shape):
    old = device.normal(*shape)
    expected = old.copy()
    interior(expected)[...] = 0.125 * (sum_of_neighbours(old) + 2 * interior(old))
    return streaming("relax", (old, device.xp.empty_like(old)), expected, initial=old)


def sharpen(device, *shape):
    image = device.normal(*shape)
    expected = image.copy()
    interior(expected)[...] = 5 * interior(image) - sum_of_neighbours(image)
    return streaming("sharpen", (image, device.xp.empty_like(image)), expected)


def narrow_stencil(device, *shape, kernel, dtype):
    """Whole numbers below 256, so that either type's result is exact."""
    volume = device.normal(int(np.prod(shape)) // 4 + 1).view("u1")[: np.prod(shape)].reshape(shape).astype("f4")
    expected = volume.copy()
    interior(expected)[...] = 0.125 * (sum_of_neighbours(volume) + 2 * interior(volume))
    arguments = (volume.astype(dtype), device.xp.empty(shape, dtype))
    return streaming(kernel, arguments, expected.astype(dtype).astype("f4"), tolerance=0)


def periodic_laplacian(device, u):
    return sum(device.xp.roll(u, step, axis) for axis in range(u.ndim) for step in (-1, 1)) - 2 * u.ndim * u


def torus(device, *shape):
    u = device.normal(*shape)
    return streaming("torus", (u, device.xp.empty_like(u)), periodic_laplacian(device, u))


def advance(device, n):
    velocity, start = device.normal(n, 3), device.normal(n, 3)
    arguments = (0.5, velocity, device.xp.empty_like(start))
    return streaming("advance", arguments, start + 0.5 * velocity, initial=start, traffic=3 * start.nbytes)


def brighten(device, height, width):
    amount = 40
    image = device.normal(height * width * 3 // 4).view("u1").reshape(height, width, 3)
    expected = device.xp.minimum(image, 255 - amount) + amount
    return streaming("brighten", (amount, image, device.xp.empty_like(image)), expected, tolerance=0)


def to_unit(device, n):
    pixels = device.normal(n // 4).view("u1")
    return streaming("to_unit", (1 / 256, pixels, device.xp.empty(n, "f4")), pixels.astype("f4") / 256)


def soften(device, height, width):
    xp, photo = device.xp, device.normal(height * width * 3 // 4).view("u1").reshape(height, width, 3)
    y, x = (xp.asarray(np.arange(-1, extent + 1).clip(0, extent - 1)) for extent in (height, width))
    padded = photo.astype("u2").take(y, axis=0).take(x, axis=1)
    total = sum(padded[dy : dy + height, dx : dx + width] for dy, dx in np.ndindex(3, 3))
    return streaming("soften", (photo, xp.empty_like(photo)), (total // 16).astype("u1"), tolerance=0)


def row_sums(device, rows, columns):
    table = device.normal(rows, columns)
    return streaming("row_sums", (table, device.xp.empty(rows, "f4")), table.sum(axis=1), initial=0, tolerance=1e-4)


def column_sums(device, rows, columns):
    table = device.normal(rows, columns)
    sums = device.xp.empty(columns, "f4")
    return streaming("column_sums", (table, sums), table.sum(axis=0, dtype="f8"), initial=0, tolerance=1e-4)


def peak(device, n):
    samples = device.normal(n)
    return streaming("peak", (samples, device.xp.empty(1, "f4")), samples.max(keepdims=True), initial=0)


def tree_solve(device, rows, width, steps, kernel="tree_solve"):
    xp, random = device.xp, np.random.default_rng(0)
    diag, rhs = 2 + abs(device.normal(rows, width)), device.normal(rows, width)
    lower, parent = random.random(width, "f4"), xp.asarray(random.integers(0, width, (steps, width), "i4"))
    a, b = xp.asarray(-lower * (np.arange(width) > 0)) / diag, rhs / diag
    for k in parent:
        a, b = a * a.take(k, axis=1), a * b.take(k, axis=1) + b
    return streaming(kernel, (diag, rhs, xp.asarray(lower), parent, xp.empty_like(rhs)), b)


def softmax(device, *shape, kernel="softmax"):
    x = device.normal(*shape)
    weights = device.xp.exp(x)
    return streaming(kernel, (x, device.xp.empty_like(x)), weights / weights.sum(axis=-1, keepdims=True))


def matmul_f32(device, m, n, k):
    a, b = device.normal(m, k), device.normal(k, n)
    return Case("matmul_f32", (a, b, device.xp.empty((m, n), "f4")), distance_to(a.astype("f8") @ b.astype("f8")))


def matmul_bf16(device, m, n, k):
    """In PyTorch's tensors, since NumPy and CuPy have no bf16. The result keeps 8 bits."""
    a, b, c = (device.to_torch(device.normal(*shape)).bfloat16() for shape in ((m, k), (k, n), (m, n)))
    return Case("matmul_bf16", (a, b, c), distance_to(a.float() @ b.float()), tolerance=2**-7)


def linear_layer(device, m, n, k):
    case = matmul_bf16(device, m, n, k)
    a, b, c = case.arguments
    return replace(case, kernel="linear_layer", arguments=(a, b.T.contiguous(), c))


def loose_product(device, m, n, k):
    return replace(matmul_bf16(device, m, n, k), kernel="loose_product")


def running_product(device, m, n, k):
    a, b, c = matmul_bf16(device, m, n, k).arguments
    return Case("running_product", (a, b, c), distance_to(a.float() @ b.float() + 32), tolerance=2**-7, initial=64)


def biased_product(device, m, n, k):
    a, b, c = matmul_bf16(device, m, n, k).arguments
    bias = 16 * b[0]
    return Case("biased_product", (a, b, bias, c), distance_to(a.float() @ b.float() + bias), tolerance=2**-7)


def numbered_product(device, m, n, k):
    case = sliced_product(device, m, n, k)
    return replace(case, kernel="numbered_product", arguments=case.arguments[1:])


def sliced_product(device, m, n, k):
    a, b = (device.to_torch(device.normal(*shape)).bfloat16() for shape in ((m, k), (k, n)))
    expected = a.float() @ b.float()
    return Case("sliced_product", (4, a, b, expected.clone()), distance_to(expected), tolerance=2**-7, initial=0)


def attention(device, heads, length, depth):
    """In PyTorch's tensors, which both peers take."""
    q, k, v, out = (device.to_torch(device.normal(heads, length, depth)).half() for _ in range(4))
    expected = out.float()
    for head in range(heads):
        expected[head] = (q[head].float() @ k[head].float().T / depth**0.5).softmax(1) @ v[head].float()
    return Case("attention", (q, k, v, out), distance_to(expected), tolerance=2**-8)
