"""Products of half floats: in loops, at the edges of arrays, transposed, and with sums that feed further products."""

import numpy as np
import pytest
from device import DEVICE, to_device, to_host
from numpy.testing import assert_allclose, assert_array_equal
from samples import whole

# Empty, shorter and longer than a ring of stages, ragged with aligned rows and without, and taller than a band.
SIZES = [(128, 128, 0), (128, 128, 32), (256, 384, 320), (200, 136, 104), (131, 77, 45), (2200, 264, 72)]
# With rows off 32 bytes, neighbouring programs share copies, unless one is left over at the end of a row or a band.
SIZES += [(128, 640, 296), (384, 504, 296), (2424, 376, 264)]
# So many programs that none is split.
SIZES += [(2200, 528, 80), (2424, 632, 264)]


def halves(*shape, seed=0):
    return whole(shape, "f2", -3, 4, seed)


def product(a, b):
    return a.astype("f4") @ b.astype("f4")


@pytest.mark.parametrize("rows, columns, inner", SIZES)
def test_blocks(m, rows, columns, inner):
    a, b, c = halves(rows, inner), halves(inner, columns, seed=1), np.full((rows, columns), np.nan, "f2")
    m.blocks(a, b, c)
    assert_array_equal(c, product(a, b))


def test_edges_within_a_wide_access(once):
    a, b, c = halves(136, 104), halves(104, 200, seed=1), to_device(np.full((136, 200), 99, "f2"))
    once.raw.blocks.on(DEVICE)(to_device(a)[:130, :99], to_device(b)[:99, :189], c[:130, :189])
    expected = np.full((136, 200), 99, "f2")
    expected[:130, :189] = product(a[:130, :99], b[:99, :189])
    assert_array_equal(to_host(c), expected)


@pytest.mark.parametrize("rows, columns, inner", SIZES)
def test_two_products_of_transposed_operands_in_one_loop(m, rows, columns, inner):
    at, bt, steady = halves(inner, rows), halves(columns, inner, seed=1), halves(16, 32, seed=2)
    c = np.zeros((rows, columns), "f4")
    m.gated(at, bt, steady, c)
    repeated = steady[np.ix_(np.arange(inner) % 16, np.arange(columns) % 32)]
    assert_array_equal(c, np.maximum(product(at.T, bt.T), product(at.T, repeated)))


def window(array, top, left, rows, columns, fill=0):
    margin = 600
    return np.pad(array, margin, constant_values=fill)[margin + top :, margin + left :][:rows, :columns]


@pytest.mark.parametrize("rows, inner, top", [(70, 304, 0), (50, 40, -3), (90, 37, 60)])
def test_windows_beyond_the_arrays(m, rows, inner, top):
    a, b, out = halves(2, 3, rows, inner), halves(inner, 24, seed=1), np.zeros((3, 64, 16), "f4")
    m.windows(a, b, top, out)
    whole_windows = window(a.sum((0, 1)), top, 0, 64, inner)
    assert_array_equal(out[0], product(whole_windows, window(b, 0, -8, inner, 16)))
    assert_array_equal(out[1], 2 * sum(product(window(b, s, 0, 512, 64).T, window(b, s, 8, 512, 16)) for s in (0, 8)))
    assert_array_equal(out[2], sum(product(window(pair[0, 1:], top, 0, 64, inner, 1), b[:, :16]) for pair in a))


def test_operands_of_every_width_and_direction(m):
    a, b, out = halves(128, 128), halves(128, 128, seed=1), np.zeros((6, 128, 32), "f4")
    m.arrangements(a, b, out)
    operands = [
        (a[:, :16], b[:16, :16]),
        (a[:32].T, b[:16, :32].T),
        (a[:64], b[:16].T),
        (a[:64, :32], b[:32, :32]),
        (a[:32, :16].T, b[:32, :32].T),
        (a[:50, :20], b[:20, :9]),
    ]
    for got, (left, right) in zip(out, operands, strict=True):
        assert_array_equal(got[: len(left), : right.shape[1]], product(left, right))


def test_rows_that_two_warpgroups_share(m):
    a, b, bt, out = halves(64, 16), halves(16, 128, seed=1), halves(128, 16, seed=2), np.zeros((64, 128), "f4")
    m.shared_rows(a, b, bt, out)
    plain = product(a, b)
    assert_array_equal(out, product(a, bt.T) + plain.max(1, keepdims=True) * plain)


@pytest.mark.parametrize("queries, keys", [(128, 32), (300, 333), (5, 1)])
def test_attention(m, queries, keys):
    q, k, v = halves(queries, 16) / 4, halves(keys, 16, seed=1) / 2, halves(keys, 16, seed=2)
    out, logs, peaks = np.zeros((queries, 16), "f4"), np.zeros(queries, "f4"), np.zeros(queries, "f4")
    m.attend(q, k, v, out, logs, peaks)
    weights = np.exp(product(q, k.T).astype("f8"))
    assert_allclose(out, weights @ v / weights.sum(1, keepdims=True), atol=2e-3)
    assert_allclose(logs, np.log(weights.sum(1)), atol=1e-5)
    assert_array_equal(peaks, out.max(1))


@pytest.mark.parametrize("rows, columns, inner", [(100, 72, 16), (333, 216, 120), (57, 145, 45)])
def test_tiles_that_are_no_power_of_two(m, rows, columns, inner):
    a, b, blocks = halves(rows, inner), halves(inner, columns, seed=1), -(-columns // 72)
    c, peaks = np.zeros((rows, columns), "f2"), np.zeros((rows, blocks), "f4")
    m.uneven(a, b, c, peaks)
    assert_array_equal(c, product(a, b))
    assert_array_equal(peaks, np.pad(c, ((0, 0), (0, 72 * blocks - columns))).reshape(rows, blocks, 72).max(2))
