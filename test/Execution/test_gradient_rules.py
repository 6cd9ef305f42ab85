"""Derivatives at kinks, through custom adjoints, and of derivatives: at 0 and at 4, in both modes."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

X = np.array([0.0, 4.0] * 9)

# The columns of each kernel, with their derivatives at 0 and at 4.
FIRST = {
    "max credits its first operand, a constant": (0, 1),
    "max credits its first operand": (1, 1),
    "min credits its first operand, a constant": (0, 0),
    "min credits its first operand": (2, 2),
    "abs": (0, 1),
    "length": (0, 1),
    "normalize": (0, 0),
    "a power of zero": (0, 0),
    "an unchosen infinite slope": (0, 0),
    "an untaken infinite slope": (0, 0.25),
    "max ignores a NaN": (1, 1),
    "detach and floor": (0, 4),
    "an infinite slope": (np.inf, 0.25),
    "adjoint fn": (0, 16),
}
SECOND = {
    "at a zero gradient": (-64, 128),
    "third, at a zero gradient": (0, 96),
    "an unchosen infinite slope": (0, 0),
    "atan2 on an axis": (0.25, 0.25),
    "pow at a zero exponent": (1, 1),
    "adjoint fn inside grad": (12, 12),
    "through a for loop": (0, 1280),
    "through a while loop": (320, 2),
}


def reverse_mode(kernel, columns, *arguments):
    """The seeds of all columns but one are zero, so each also meets the infinite slopes of the others."""
    slopes = []
    for seed in np.eye(columns):
        dx, dout = np.zeros_like(X), np.tile(seed, (len(X), 1))
        kernel.vjp(X, *arguments, np.zeros_like(dout), adj_x=dx, adj_out=dout)
        slopes.append(dx)
    return slopes


def forward_mode(kernel, columns, *arguments):
    tout = np.zeros((len(X), columns))
    kernel.jvp(X, *arguments, np.zeros_like(tout), tan_x=np.ones_like(X), tan_out=tout)
    return tout.T


def check(slopes, expected):
    for actual, (name, pair) in zip(slopes, expected.items(), strict=True):
        assert_array_equal(actual, np.resize(pair, len(X)), name)


def test_reverse_mode(m):
    check(reverse_mode(m.first, len(FIRST)), FIRST)


def test_forward_mode_ignores_an_adjoint_fn(m):
    check(forward_mode(m.first, len(FIRST)), FIRST | {"adjoint fn": (0, 8)})


def test_a_zero_tangent_times_an_infinite_slope(m):
    tout = np.ones((len(X), len(FIRST)))
    m.first.jvp(X, np.zeros_like(tout), tan_out=tout)
    assert_array_equal(tout, 0)


def test_grad_of_functions(m):
    out = np.zeros((len(X), len(SECOND)))
    m.second(X, 4, out)
    assert_array_equal(out[:2], [[0, -64, 0, 0, 0, 0, 0, 112], [0, 128, 0, 0, 4, 48, 1280, 11]])


@pytest.mark.parametrize("mode", [reverse_mode, forward_mode])
def test_higher_derivatives(m, mode):
    check(mode(m.second, len(SECOND), 4), SECOND)
