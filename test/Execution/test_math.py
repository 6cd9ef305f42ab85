"""Math functions are within 4 ulp of what 80-bit floats give."""

import math

import numpy as np
import pytest
from arithmetic import DTYPE

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def rsqrt(x):
    return 1 / np.sqrt(x)


def erf(x):
    return np.array([math.erf(value) for value in x], x.dtype)


# In the order of `evaluate`, each with a range in which it does something.
FUNCTIONS = (
    *((rsqrt, 0, 9), (np.cbrt, -9, 9), (np.exp, -110, 90), (np.exp2, -155, 130), (np.expm1, -3, 3)),
    *((np.log, 0, 3), (np.log2, 0, 3), (np.log1p, -1, 2), (np.sin, -20, 20), (np.cos, -20, 20)),
    *((np.tan, -20, 20), (np.arcsin, -1, 1), (np.arccos, -1, 1), (np.arctan, -9, 9), (np.sinh, -9, 9)),
    *((np.cosh, -90, 90), (np.tanh, -9, 9), (erf, -4, 4), (np.power, 0, 9), (np.arctan2, -9, 9)),
)


def special_values(dtype):
    info = np.finfo(dtype)
    sizes = np.array([0, info.smallest_subnormal, info.tiny / 3, info.tiny, 0.5, 1, 2, 3, info.max, np.inf], dtype)
    return np.concatenate([sizes, -sizes, [np.nan]], dtype=dtype)


def of_every_size(rng, dtype, count):
    info = np.finfo(dtype)
    return rng.choice([-1, 1], count) * 2.0 ** rng.uniform(info.minexp - info.nmant, info.maxexp - 0.01, count)


def check_within_4_ulp(name, x, results, exact):
    nearest = exact.astype(results.dtype)
    unit = np.spacing(np.minimum(abs(nearest), np.finfo(results.dtype).max / 1.5))
    is_right = (abs(results - exact) <= 4 * unit) | (results == nearest) | (np.isnan(results) & np.isnan(exact))
    wrong = [(x[at], results[at], nearest[at]) for at in np.flatnonzero(~is_right)[:5]]
    assert not wrong, f"{name}: (argument, result, expected) {wrong}"


@pytest.mark.parametrize("type", ["f16", "f32", "f64"])
def test_every_function(m, type):
    rng, dtype = np.random.default_rng(0), DTYPE[type]
    specials = special_values(dtype)

    def arguments(start, low, high):
        return np.concatenate([start, rng.uniform(low, high, 700), of_every_size(rng, dtype, 300)]).astype(dtype)

    x = np.array([arguments(np.repeat(specials, len(specials)), low, high) for _, low, high in FUNCTIONS])
    y = arguments(np.tile(specials, len(specials)), -9, 9)
    out = np.zeros_like(x)
    m[f"evaluate_{type}"](x, y, out)
    for (function, _, _), row, results in zip(FUNCTIONS, x, out, strict=True):
        operands = [row, y] if function in (np.power, np.arctan2) else [row]
        exact = function(*(operand.astype(np.longdouble) for operand in operands))
        check_within_4_ulp(function.__name__, np.transpose(operands), results, exact)


def test_arguments_of_known_sign_or_size(m):
    x = np.concatenate([special_values("f4"), of_every_size(np.random.default_rng(0), "f4", 200)]).astype("f4")
    out = np.zeros((7, len(x)), "f4")
    m.bounded(x, out)
    roots = [abs(x) + 0.25, abs(x), np.fmax(x, 1e-20), np.fmax(x, 1e-42), x * x + 1]
    exact = [rsqrt(argument.astype(np.longdouble)) for argument in roots]
    exact += [np.power(x.astype(np.longdouble), np.full(len(x), exponent)) for exponent in (2, 0.5)]
    for row, (results, values) in enumerate(zip(out, exact, strict=True)):
        check_within_4_ulp(f"row {row}", x, results, values)


def test_fastmath_stays_close(m):
    x = np.linspace(0.1, 3, 77, dtype="f4")
    out = np.zeros_like(x)
    m.approximate(x, out)
    np.testing.assert_allclose(out, np.exp(-x) * np.sin(x) / np.sqrt(x) + rsqrt(x) * np.log(x + 2), rtol=1e-3)
