"""Gradients and adds of tile programs. Values are small and whole, so every expected value is exact."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal

MANY = 20_000  # More programs than a persistent launch runs at once.


def whole(*shape, dtype="f4"):
    return np.random.default_rng(shape).integers(-2, 3, shape).astype(dtype)


def gradients_of_rows(x, gain, seed):
    scaled = seed * gain
    return {
        "adj_x": scaled + scaled.sum(axis=1, keepdims=True),
        "adj_gain": (seed * (x + x.sum(axis=1, keepdims=True))).sum(axis=0),
        "adj_bias": seed.sum(axis=0),
    }


@pytest.mark.parametrize("count", [1, 37, MANY])
def test_rows_and_what_all_rows_share(m, count):
    x, gain, seed = whole(count, 256), whole(256), whole(count + 1, 256)[1:]
    expected = gradients_of_rows(x, gain, seed)
    buffers = {name: np.ones_like(gradient) for name, gradient in expected.items()}
    m.rows.vjp(x, gain, whole(256), np.zeros_like(x), adj_out=seed, **buffers)
    for name, gradient in expected.items():
        assert_array_equal(buffers[name], 1 + gradient, name)
    assert not seed.any()


@pytest.mark.parametrize(
    "given", list(itertools.combinations(["adj_x", "adj_gain", "adj_bias", "adj_out"], 2)), ids=str
)
def test_absent_gradients(m, given):
    x, gain, seed = whole(5, 256), whole(256), whole(6, 256)[1:]
    expected = gradients_of_rows(x, gain, seed * ("adj_out" in given)) | {"adj_out": np.zeros_like(seed)}
    buffers = {name: seed if name == "adj_out" else np.zeros_like(expected[name]) for name in given}
    m.rows.vjp(x, gain, whole(256), np.zeros_like(x), **buffers)
    for name in given:
        assert_array_equal(buffers[name], expected[name], name)


def test_absent_tangents(m):
    x, gain, by_gain = whole(5, 256), whole(256), whole(2, 256)[0]
    out, by_out = np.zeros_like(x), np.ones_like(x)
    m.rows.jvp(x, gain, whole(256), out, tan_gain=by_gain, tan_out=by_out)
    assert_array_equal(by_out, (x + x.sum(axis=1, keepdims=True)) * by_gain)


@pytest.mark.parametrize("shape", [(12, 32), (61, 100), (1, 1)], ids=str)
def test_windows(m, shape):
    a = whole(*shape)
    da, seed = np.ones_like(a), a + 3
    m.windows.vjp(a, np.zeros_like(a), adj_a=da, adj_out=seed)
    assert_array_equal(da, 1 + 2 * a * (a + 3))
    assert not seed.any()


def test_windows_that_overlap(m):
    count = 3000
    a, dout, dtwice = whole(16 * count + 16), whole(1, 16 * count + 16)[0], whole(count, 33)
    indices = 16 * np.arange(count)[:, None] + np.arange(32)
    out, expected = np.zeros_like(a), np.zeros_like(a)
    np.add.at(expected, indices, a[indices])
    m.overlaps(a, out, np.zeros_like(dtwice))
    assert_array_equal(out, expected)

    by_window = dout[indices] + 2 * dtwice[:, 1:]
    by_window[:, 0] += dtwice[:, 0]
    da, expected = np.zeros_like(a), np.zeros_like(a)
    np.add.at(expected, indices, by_window)
    m.overlaps.vjp(a, out, np.zeros_like(dtwice), adj_a=da, adj_out=dout, adj_twice=dtwice)
    assert_array_equal(da, expected)
    assert not dtwice.any()


def test_array_that_is_read_and_written(m):
    dx = whole(37, 128)
    expected = 3 * dx + dx.sum(axis=1, keepdims=True)
    m.in_place.vjp(np.zeros_like(dx), adj_x=dx)
    assert_array_equal(dx, expected)


def test_adds(m):
    a = whole(MANY, 128, dtype="i4")
    own, pairs, columns, total = (np.ones(shape, "i4") for shape in [(MANY, 130), (MANY, 64), 128, ()])
    blocks = np.ones(300, "f4")
    m.adds(a, own, pairs, columns, total, blocks)
    assert_array_equal(own, 1 + sum(np.pad(a, [(0, 0), (shift, 2 - shift)]) for shift in range(3)))
    assert_array_equal(pairs, 1 + a[:, ::2] + a[:, 1::2])
    assert_array_equal(columns, 1 + a.sum(axis=0))
    assert total == 1 + a.sum()
    assert_array_equal(blocks, 1 + np.concatenate([a[first::3].sum(axis=0) for first in range(3)])[:300])


def test_seeds_that_are_not_finite_are_consumed(m):
    a = np.ones((12, 32), "f4")
    da, seed = np.zeros_like(a), np.resize(np.array([np.nan, np.inf, -np.inf, -0.0, -1e-45], "f4"), a.shape)
    m.windows.vjp(a, np.zeros_like(a), adj_a=da, adj_out=seed)
    assert not seed.view("u4").any()


def first_greatest(rows):
    """NaN is ignored, and among NaNs alone the first is taken."""
    return np.argmax(rows == np.fmax.reduce(rows, axis=-1, keepdims=True), axis=-1)


def test_an_extreme_is_the_first_of_equals(m):
    x = whole(9, 6, 70)
    x[1], x[2], x[3] = np.nan, -np.inf, -0.0
    x[4, :, :3], x[5, 2], x[6, 3, 69], x[7, :, ::2] = np.nan, np.nan, np.inf, -np.inf
    flat = x.reshape(9, -1)
    of_rows, of_columns = first_greatest(x), first_greatest(-x.transpose(0, 2, 1))
    chosen = np.column_stack([of_rows + 70 * np.arange(6), 70 * of_columns + np.arange(70), first_greatest(flat)])

    out, places, seed, adj_x = np.zeros((9, 77), "f4"), np.zeros((9, 7), "i4"), whole(9, 77), np.zeros_like(x)
    expected = np.zeros_like(flat)
    np.add.at(expected, (np.arange(9)[:, None], chosen), seed)
    m.extremes(x, out, places)
    assert_array_equal(out, np.take_along_axis(flat, chosen, 1))
    assert_array_equal(places, np.column_stack([first_greatest(-x), chosen[:, -1]]))
    m.extremes.vjp(x, out, places, adj_x=adj_x, adj_out=seed)
    assert_array_equal(adj_x.reshape(9, -1), expected)

    tangent, moved = np.arange(x.size, dtype="f4").reshape(x.shape), np.zeros_like(out)
    m.extremes.jvp(x, out, places, tan_x=tangent, tan_out=moved)
    assert_array_equal(moved, np.take_along_axis(tangent.reshape(9, -1), chosen, 1))
    assert np.signbit(out[3]).all()
