"""Loops are reversed exactly, at trip counts around those where the checkpoints take another digit."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

TRIPS = np.array([0, 1, 2, 3, 4, 5, 15, 16, 17, 31, 32, 33, 255, 256, 257, 271, 272, 273, 4095, 4096, 4097], "i4")
X = np.arange(1.0, len(TRIPS) + 1)
SIGNS = np.random.default_rng(0).choice([-1.0, 1.0], TRIPS.max())


def slopes(counters):
    """Of `advance` over the counters from a value of x = 1: by x, and by each sign."""
    values, by_signs, gradient = [1.0], np.zeros_like(SIGNS), 1.0
    for j in counters:
        values.append(values[-1] * SIGNS[j] + j)
    for j, value in reversed(list(zip(counters, values[:-1], strict=True))):
        by_signs[j] = gradient * value
        gradient *= SIGNS[j]
    return values[-1], by_signs


def expected(ranges):
    by_x, by_signs = zip(*map(slopes, ranges), strict=True)
    return np.array(by_x), X @ np.array(by_signs)


def gradients(kernel, *arguments, seed=1.0):
    dx, dsigns, dout = np.zeros_like(X), np.zeros_like(SIGNS), np.array([seed] * len(X), "f8")
    kernel.vjp(X, SIGNS, *arguments, np.zeros_like(dout), adj_x=dx, adj_signs=dsigns, adj_out=dout)
    return dx, dsigns


def assert_same(actual, wanted):
    assert_array_equal(np.concatenate(actual), np.concatenate(wanted))


@pytest.mark.parametrize("column", range(2))
def test_in_own_order(m, column):
    j = np.arange(len(SIGNS))
    weights = (j < TRIPS[:, None]) * (j, j % 3 != 0)[column]
    assert_same(gradients(m.in_own_order, TRIPS, seed=np.eye(2)[column]), (1 + weights @ SIGNS, X @ weights))


def test_last_to_first(m):
    dx = np.zeros_like(X)
    m.last_to_first.vjp(X, SIGNS, TRIPS, np.zeros_like(X), adj_x=dx, adj_out=np.ones_like(X))
    assert_array_equal(dx, expected(map(range, TRIPS))[0])


@pytest.mark.parametrize("column", range(2))
@pytest.mark.parametrize("kernel", ["from_checkpoints", "large_state"])
def test_from_checkpoints(m, kernel, column):
    assert_same(gradients(m[kernel], TRIPS, seed=np.eye(2)[column]), expected(map(range, TRIPS)))


def test_forward_mode(m):
    tout = np.zeros((len(X), 2))
    m.from_checkpoints.jvp(X, SIGNS, TRIPS, np.zeros_like(tout), tan_x=np.ones_like(X), tan_out=tout)
    assert_array_equal(tout.T, [expected(map(range, TRIPS))[0]] * 2)


@pytest.mark.parametrize(("column", "trips"), [(0, 16), (1, 17), (2, 257), (3, 0), (3, 255)])
def test_known_trips(m, column, trips):
    assert_same(gradients(m.known_trips, trips % 256, seed=np.eye(4)[column]), expected([range(trips)] * len(X)))


@pytest.mark.parametrize(
    "bounds", [(3, 60, 1), (2, 300, 7), (40, -1, -1), (299, 4, -3), (5, 5, 1), (9, 2, 2), (2, 9, -1)]
)
def test_stepped_and_downward_loops(m, bounds):
    assert_same(gradients(m.stepped, *bounds), expected([range(*bounds)] * len(X)))
