"""The inputs and right answers of kernels/everyday.kc, on either device."""

import itertools
import math

import numpy as np
from gradients import GradientCase
from workloads import Case, distance_to, scattered, streaming

FEATURES = 1024
NEAR_DIAGONAL = 4096  # The band that a row's columns lie in.


def _bytes(device, *shape):
    count = math.prod(shape)
    return scattered(device, -(-count // 8)).view("u1")[:count].reshape(shape)


def convolve(device, height, width):
    """The weights are 512ths, so every sum is exact."""
    xp, image = device.xp, _bytes(device, height, width)
    weights = np.random.default_rng(0).integers(1, 40, (5, 5)).astype("f4") / 512
    y, x = (xp.asarray(np.arange(-2, extent + 2).clip(0, extent - 1)) for extent in image.shape)
    padded, total = image.astype("f4").take(y, axis=0).take(x, axis=1), 0.5
    for (dy, dx), weight in np.ndenumerate(weights):
        total = total + float(weight) * padded[dy : dy + height, dx : dx + width]
    expected = xp.minimum(total, 255).astype("u1")
    return streaming("convolve", (image, xp.asarray(weights), xp.empty_like(image)), expected, tolerance=0)


def histogram(device, n):
    samples, expected = _bytes(device, n), device.xp.zeros(256, "i4")
    device.xp.add.at(expected, samples.astype("i4"), 1)
    return streaming("histogram", (samples, device.xp.empty_like(expected)), expected, initial=0, tolerance=0)


def spmv(device, rows):
    """Rows have 8 to 40 entries."""
    xp, lengths = device.xp, np.random.default_rng(0).integers(8, 41, rows)
    entries, starts = int(lengths.sum()), xp.asarray(np.append(0, lengths.cumsum()).astype("i4"))
    diagonal = xp.arange(entries, dtype="u8") * rows // entries
    columns = ((diagonal + scattered(device, entries) % NEAR_DIAGONAL) % rows).astype("i4")
    values, x, running = device.normal(entries), device.normal(rows), xp.zeros(entries + 1, "f8")
    running[1:] = (values * x.take(columns)).astype("f8").cumsum()
    expected = running.take(starts[1:]) - running.take(starts[:-1])
    return streaming("spmv", (starts, columns, values, x, xp.empty_like(x)), expected)


def _particles(device, n, side):
    """They lie anywhere in the grid, in no order."""
    position = (scattered(device, 3 * n) % ((side - 1) * 1024)).astype("f4").reshape(n, 3) / 1024
    return position, abs(device.normal(n)), device.xp.empty((side,) * 3, "f4")


def _corners(position, side):
    """Yields each node around the particles: its offset, and along x, y and z the shares and their slopes."""
    node = position.astype("i4")
    t = position - node.astype("f4")
    first = (node[:, 2] * side + node[:, 1]) * side + node[:, 0]
    for x, y, z in itertools.product((0, 1), repeat=3):
        shares = [t[:, axis] if is_far else 1 - t[:, axis] for axis, is_far in enumerate((x, y, z))]
        yield first + ((z * side + y) * side + x), shares, (2 * x - 1, 2 * y - 1, 2 * z - 1)


def deposit(device, n, side):
    position, mass, grid = _particles(device, n, side)
    expected = device.xp.zeros(grid.size, "f4")
    for offset, shares, _ in _corners(position, side):
        device.xp.add.at(expected, offset, mass * math.prod(shares))
    return Case("deposit", (position, mass, grid), distance_to(expected), initial=0)


def deposit_grad(device, n, side):
    xp, arguments, seed = device.xp, _particles(device, n, side), device.normal(side, side, side)
    position, mass, _ = arguments
    by_position, by_mass = xp.zeros_like(position), xp.zeros_like(mass)
    for offset, shares, slopes in _corners(position, side):
        g = seed.take(offset)
        by_mass += g * math.prod(shares)
        for axis, slope in enumerate(slopes):
            by_position[:, axis] += mass * g * slope * shares[axis - 1] * shares[axis - 2]
    buffers = dict(zip(("adj_position", "adj_mass", "adj_grid"), map(xp.empty_like, arguments), strict=True))
    return GradientCase("deposit", arguments, buffers, seed, _error_of(buffers, by_position, by_mass))


def _error_of(buffers, *expected):
    pairs = list(zip(map(distance_to, expected), buffers.values(), strict=False))
    return lambda: sum(distance(buffer) for distance, buffer in pairs)


def _row_means(array):
    return array.sum(axis=1, keepdims=True) / FEATURES


def _layer(device, rows):
    """Gives the arguments, the normalised rows and their scales."""
    x = 3 * device.normal(rows, FEATURES) + 1
    centred = x - _row_means(x)
    scale = 1 / device.xp.sqrt(_row_means(centred * centred) + 1e-5)
    return (x, device.normal(FEATURES), device.normal(FEATURES), device.xp.empty_like(x)), centred * scale, scale


def layer_norm(device, rows):
    arguments, normalised, _ = _layer(device, rows)
    return streaming("layer_norm", arguments, normalised * arguments[1] + arguments[2])


def layer_norm_grad(device, rows):
    (arguments, normalised, scale), seed = _layer(device, rows), device.normal(rows, FEATURES)
    g = seed * arguments[1]
    by_x = scale * (g - _row_means(g) - normalised * _row_means(g * normalised))
    buffers = dict(zip(("adj_x", "adj_gain", "adj_bias", "adj_out"), map(device.xp.empty_like, arguments), strict=True))
    error = _error_of(buffers, by_x, (seed * normalised).sum(axis=0), seed.sum(axis=0))
    return GradientCase("layer_norm", arguments, buffers, seed, error, tolerance=2e-4, traffic=5 * seed.nbytes)


def transpose(device, height, width):
    a = device.normal(height, width)
    return streaming("transpose_matrix", (a, device.xp.empty((width, height), "f4")), a.T, tolerance=0)
