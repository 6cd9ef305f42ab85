"""Floats are IEEE, with subnormals, signed zeros and one rounding for each operation."""

from fractions import Fraction

import numpy as np
import pytest
from arithmetic import COMPARISONS, DTYPE, INTEGERS, edges, saturate, wrap
from numpy.testing import assert_array_equal
from samples import pairs

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

# The bits of precision, and the exponents of the smallest subnormal and of the first value that overflows.
FORMATS = {"f16": (11, -24, 16), "bf16": (8, -133, 128), "f32": (24, -149, 128), "f64": (53, -1074, 1024)}


def rounded(value, type):
    """To the nearest, and ties to even."""
    if value == 0 or not np.isfinite(float(value)):
        return float(value)
    precision, least, overflow = FORMATS[type]
    size = abs(Fraction(value))
    exponent = size.numerator.bit_length() - size.denominator.bit_length() + 1  # The denominator is a power of two.
    unit = Fraction(2) ** max(exponent - precision, least)
    size = round(size / unit) * unit
    return np.copysign(float(size) if size < 2**overflow else np.inf, float(value))


def special_values(type):
    precision, least, overflow = FORMATS[type]
    largest = (2 - 2.0 ** (1 - precision)) * 2.0 ** (overflow - 1)
    sizes = [
        0.0,
        0.1,
        0.5 - 2.0 ** -(precision + 1),
        0.5,
        1,
        1.5,
        2.5,
        3,
        2.0 ** (precision - 1) - 0.5,
        largest,
        np.inf,
    ]
    sizes += [2.0**least, 3 * 2.0**least, 2.0 ** (least + precision - 1), 2.0 ** (precision - 1) + 1]
    return [np.nan, *(sign * rounded(size, type) for size in sizes for sign in (1.0, -1.0))]


def operations(a, b):
    """What `operate` gives, by name."""
    results = {"+": a + b, "-": a - b, "*": a * b, "/": a / b, "%": np.fmod(a, b)}
    results |= {"negate": -a, "abs": abs(a), "sqrt": np.sqrt(a), "/ 3": a / 3, "+ 0": a + 0}
    results |= {"floor": np.floor(a), "ceil": np.ceil(a), "round": np.rint(a), "trunc": np.trunc(a)}
    results["fract"] = a - np.floor(a)
    results["comparisons"] = sum(compare(a, b) << bit for bit, compare in enumerate(COMPARISONS.values()))
    results["predicates"] = np.isnan(a) + 2 * np.isfinite(a) + 4 * ~(a < b)
    return results | {"min": np.fmin(a, b), "max": np.fmax(a, b), "sign": np.sign(a)}


def check_operations(out, expected):
    for row, (name, values) in zip(out, expected.items(), strict=True):
        assert_array_equal(row, values, name)
        if name not in ("min", "max", "sign"):  # These may give either zero.
            assert_array_equal(np.signbit(row[row == 0]), np.signbit(values[row == 0]), f"the zeros of {name}")


@pytest.mark.parametrize("type", ["f16", "f32", "f64"])
def test_every_operation_on_every_pair_of_special_values(m, type):
    a, b = pairs(special_values(type), DTYPE[type])
    out = np.zeros((20, len(a)), a.dtype)
    m[f"operate_{type}"](a, b, out)
    check_operations(out, operations(a, b))


def test_bf16_rounds_after_every_operation(m):
    a, b = pairs(special_values("bf16"), "f4")
    out = np.zeros((20, len(a)), "f4")
    m.operate_bf16(a, b, out)
    to_bf16 = np.vectorize(lambda value: rounded(float(value), "bf16"))
    check_operations(out, {name: to_bf16(values) for name, values in operations(a, b).items()})


def test_folding_gives_what_the_run_would(once):
    out = np.zeros((3, 20), "f4")
    once.folded(out)
    check_operations(out.T, operations(np.array([-2.5, np.nan, 1e-40], "f4"), np.array([0, 1, -0.3], "f4")))


def test_rounding_divisions_and_blends(m):
    a, b = pairs([-7.5, -4, -1.5, -0.25, 0.5, 1, 2, 3, 7.5], "f4")
    out = np.zeros((6, len(a)), "f4")
    m.blend(a, b, out)
    t = np.clip((a + 2) / 4, 0, 1)
    assert_array_equal(out, [a // b, -(-a // b), a % b, np.clip(a, -1, 2.5), a + (b - a) / 4, t * t * (3 - 2 * t)])


def test_fma_gives_the_rounding_error_of_a_product(m):
    factors = [np.random.default_rng(0).uniform(1, 2, (2, 50)).astype(dtype) for dtype in ("f4", "f8")]
    operands = [np.array([a, b, -(a * b)]) for a, b in factors]
    out = np.zeros((2, 50))
    m.fused(*operands, out)
    for row, triples in zip(out.tolist(), operands, strict=True):
        assert row == [Fraction(a) * Fraction(b) + Fraction(c) for a, b, c in triples.T.tolist()]


def test_conversions_to_integers_truncate_and_saturate(m):
    limits = [2.0**bits for bits in (7, 8, 15, 16, 31, 32, 63, 64)]
    near = [value for x in limits for value in (x - 1, x - 0.5, x, x + 1, x * (1 - 2**-24), x * (1 - 2**-53))]
    values = np.array([*special_values("f32"), 0.99, -0.99, *near, *(-x for x in near)])
    inputs = [values.astype(dtype) for dtype in ("f2", "f4", "f8")]
    out = np.zeros((3, 8, len(values)), "u8")
    m.truncate(*inputs, out)
    for floats, results in zip(inputs, out, strict=True):
        for type, row in zip(INTEGERS, results.tolist(), strict=True):
            assert row == [wrap(saturate(x, type), "u64") for x in floats.tolist()], (floats.dtype, type)


def test_conversions_from_integers_round_once(m):
    # Just past a tie, rounding first to a wider float would make it a tie.
    ties = [2**top + 2 ** (top - bits) for top in (30, 31, 62, 63) for bits in (8, 24)] + [2**62 + 2**9, 2049, 65_520]
    values = [*edges("i64"), *edges("i32"), *(sign * (x + by) for x in ties for by in (-1, 0, 1) for sign in (1, -1))]
    out = np.zeros((6, 4, len(values)))
    m.from_integers(np.array([wrap(value, "u64") for value in values], "u8"), out)
    for source, results in zip(("i8", "u16", "i32", "u32", "i64", "u64"), out, strict=True):
        for target, row in zip(FORMATS, results, strict=True):
            assert_array_equal(row, [rounded(wrap(value, source), target) for value in values], f"{source} to {target}")


def test_conversions_to_narrower_floats_round_once(m):
    ties = [1 + odd * 2.0**-bits for bits in (8, 11, 24) for odd in (1, 3)]
    ties += [65_520, 2.0**128 - 2.0**119, 2.0**128 - 2.0**103]
    ties += [odd * 2.0**exponent for exponent in (-25, -134, -150) for odd in (1, 3)]
    nudges = (1 - 2**-23, 1 - 2**-50, 1, 1 + 2**-50, 1 + 2**-23)
    x = np.array([*special_values("f64"), *(sign * tie * by for tie in ties for by in nudges for sign in (1, -1))])
    out = np.zeros((2, 4, len(x)))
    m.narrow(x, out)
    for values, results in zip((x, x.astype("f4")), out, strict=True):
        for target, row in zip(FORMATS, results, strict=True):
            assert_array_equal(
                row, [rounded(value, target) for value in values.tolist()], f"{values.dtype} to {target}"
            )


def test_every_half_float_widens_exactly(m):
    bits = np.arange(2**16).astype("u2")
    out, back = np.zeros((2, len(bits)), "f4"), np.zeros((2, len(bits)), "u2")
    m.widen(bits, out, back)
    assert_array_equal(out, [bits.view("f2").astype("f4"), (bits.astype("u4") << 16).view("f4")])
    assert_array_equal(back, [bits, bits])


def test_literals_take_the_precision_of_their_context(once):
    out = np.zeros(9)
    once.literals(3.0, 1.1, 1.0, out)
    single = [rounded(1 / 3, "f32"), rounded(0.7, "f32")]
    halves = [rounded(3 * rounded(0.1, "f16"), "f16"), rounded(1.1, "bf16")]
    assert out.tolist() == [1 / 3, *single, np.pi, -np.inf, 5e-324, 3.0, *halves]


def test_divisions_by_one_divisor_round_as_single_ones(m):
    random, n = np.random.default_rng(0), 1 << 15

    def floats(*shape, exponents):
        return np.ldexp(random.uniform(1, 2, shape), random.integers(*exponents, shape)).astype("f4")

    a, b = floats(n, 4, exponents=(-8, 8)), floats(n, exponents=(-40, 40))
    a[::2] = np.ldexp(a[::2], random.integers(-145, 125, (n // 2, 1)))
    a *= random.choice(np.array([1, -1], "f4"), a.shape)
    b[1::8] = np.nextafter(np.ldexp(1, random.integers(-20, 20, n // 8)).astype("f4"), 0)
    specials = np.array([0, -0.0, np.inf, -np.inf, np.nan, 1e-45, -3], "f4")
    a[::5, 2], b[::11] = random.choice(specials, len(a[::5])), random.choice(specials, len(b[::11]))
    out, expected = np.zeros_like(a), a / b[:, None]
    m.divide_rows(a, b, out)
    assert_array_equal(out, expected)
    assert_array_equal(np.signbit(out[out == 0]), np.signbit(expected[out == 0]))
