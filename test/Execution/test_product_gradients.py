"""Derivatives of matrix products."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import whole

TYPES = {"brain": "f4", "padded": "f2", "large_halves": "f2", "large_floats": "f4"}
WITH_TANGENTS = ["brain", "padded"]


def operands(kernel, rows, inner, columns):
    return whole((rows, inner), TYPES[kernel]), whole((inner, columns), TYPES[kernel], seed=1)


def gradients(m, kernel, a, b, seed):
    by_a, by_b = np.zeros(a.shape, "f4"), np.zeros(b.shape, "f4")
    m[kernel].vjp(a, b, np.zeros_like(seed), adj_a=by_a, adj_b=by_b, adj_c=seed.copy())
    return by_a, by_b


def skipping_zeros(derivatives, slopes):
    """`derivatives @ slopes`, where a zero among the first silences any of the second."""
    with np.errstate(invalid="ignore"):
        products = derivatives[:, :, None].astype("f8") * slopes[None]
        return np.where(derivatives[:, :, None] == 0, 0, products).sum(axis=1)


def assert_gradients_skip_zeros(m, kernel, a, b, seed):
    by_a, by_b = gradients(m, kernel, a, b, seed)
    assert_array_equal(by_a, skipping_zeros(seed, b.T))
    assert_array_equal(by_b, skipping_zeros(seed.T, a).T)


@pytest.mark.parametrize("size", [(256, 48, 256), (211, 37, 150), (1, 1, 1)], ids=str)
@pytest.mark.parametrize("kernel", TYPES)
def test_gradients(m, kernel, size):
    a, b = operands(kernel, *size)
    seed = whole(size[::2], "f4", seed=2)
    by_a, by_b = gradients(m, kernel, a, b, seed)
    assert_array_equal(by_a, seed @ b.T)
    assert_array_equal(by_b, a.T @ seed)


@pytest.mark.parametrize("kernel", WITH_TANGENTS)
def test_tangents(m, kernel):
    a, b = operands(kernel, 70, 37, 130)
    of_a, of_b = whole((70, 37), "f4", seed=2), whole((37, 130), "f4", seed=3)
    c, of_c = np.zeros((70, 130), "f4"), np.ones((70, 130), "f4")
    m[kernel].jvp(a, b, c, tan_a=of_a, tan_b=of_b, tan_c=of_c)
    assert_array_equal(c, a.astype("f4") @ b)
    assert_array_equal(of_c, of_a @ b + a @ of_b)


@pytest.mark.parametrize("kernel", TYPES)
def test_gradients_keep_the_digits_and_the_range_of_f32(m, kernel):
    rng = np.random.default_rng(0)
    seed = (rng.standard_normal((40, 40)) * 10.0 ** rng.integers(-25, 25, (40, 40))).astype("f4")
    diagonal = 1 + np.arange(40) / 64 if kernel == "brain" else rng.uniform(1, 2, 40)
    a = np.diag(diagonal).astype(TYPES[kernel])
    by_a, by_b = gradients(m, kernel, a, a.copy(), seed)
    assert_allclose(by_a, seed.astype("f8") @ a, rtol=1e-6)
    assert_allclose(by_b, a @ seed.astype("f8"), rtol=1e-6)


@pytest.mark.parametrize("kernel", TYPES)
def test_a_zero_gradient_silences_slopes_that_are_not_finite(m, kernel):
    a, b = operands(kernel, 150, 37, 140)
    a[3, 4], a[149, 20], b[5, 6], b[36, 139] = np.nan, np.inf, -np.inf, np.nan
    seed = whole((150, 140), "f4", seed=2)
    seed[3], seed[:, 139] = 0, 0
    assert_gradients_skip_zeros(m, kernel, a, b, seed)


@pytest.mark.parametrize("kernel", TYPES)
def test_gradients_that_are_not_finite(m, kernel):
    a, b = operands(kernel, 30, 17, 30)
    seed = whole((30, 30), "f4", seed=2)
    seed[1, 2], seed[21, 22], seed[29, 29] = np.inf, -np.inf, np.nan
    assert_gradients_skip_zeros(m, kernel, a, b, seed)


@pytest.mark.parametrize("kernel", WITH_TANGENTS)
def test_an_absent_tangent_silences_slopes_that_are_not_finite(m, kernel):
    a, b = operands(kernel, 30, 17, 30)
    a[3, 4] = np.inf
    of_a, of_c = whole((30, 17), "f4", seed=2), np.ones((30, 30), "f4")
    m[kernel].jvp(a, b, np.zeros_like(of_c), tan_a=of_a, tan_c=of_c)
    assert_array_equal(of_c, of_a @ b)


@pytest.mark.parametrize("steps", [0, 1, 9])
def test_an_operand_that_changes_in_a_loop(m, steps):
    rng = np.random.default_rng(steps)
    start, w, of_start, of_w, seed = 0.3 * rng.standard_normal((5, 6, 6))
    order = np.array([2, 2, 0, 5, 1, 2], "i4")
    h, of_h = start, of_start
    for _ in range(steps):
        of_sum = of_h @ (w + h) + h @ (of_w + of_h) + of_h[order]
        h = np.tanh(h @ (w + h) + h[order])
        of_h = (1 - h * h) * of_sum

    out, of_out, by_start, by_w = (np.zeros((6, 6)) for _ in range(4))
    m.recurrent.jvp(steps, start, w, order, out, tan_start=of_start, tan_w=of_w, tan_out=of_out)
    assert_allclose(of_out, of_h, rtol=1e-9)
    m.recurrent.vjp(steps, start, w, order, out, adj_start=by_start, adj_w=by_w, adj_out=seed.copy())
    assert_allclose((by_start * of_start + by_w * of_w).sum(), (seed * of_h).sum(), rtol=1e-9)


def test_a_product_of_a_product(m):
    x, w, seed = whole((32, 16), "f2"), whole((16, 16), "f2", seed=4), whole((32, 16), "f4", seed=1)
    order = np.arange(32, dtype="i4") * 7 % 20
    by_result = seed.copy()
    by_result[3] += seed.sum(axis=0)
    by_hidden = by_result @ w
    np.add.at(by_hidden, order, seed)

    out, by_x, by_w = np.zeros_like(seed), np.zeros_like(seed), np.zeros((16, 16), "f4")
    m.chained.vjp(x, w, order, out, adj_x=by_x, adj_w=by_w, adj_out=seed.copy())
    hidden = x.astype("f4") @ w
    assert_array_equal(out, hidden @ w.T + hidden[3] @ w.T + hidden[order])
    assert_array_equal(by_x, by_hidden @ w.T)
    assert_array_equal(by_w, x.T @ by_hidden + by_result.T @ hidden)

    of_x, of_w, of_out = whole((32, 16), "f4", seed=2), whole((16, 16), "f4", seed=3), np.zeros_like(out)
    m.chained.jvp(x, w, order, out, tan_x=of_x, tan_w=of_w, tan_out=of_out)
    assert (seed * of_out).sum(dtype="f8") == (by_x * of_x).sum(dtype="f8") + (by_w * of_w).sum(dtype="f8")
