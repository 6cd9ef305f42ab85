"""What the language's scalar operations mean, in Python's exact numbers. Types go by their names in the language."""

import math
import operator
from functools import cache

INTEGERS = ("i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64")
WIDTH = {name: int(name[1:]) for name in (*INTEGERS, "f16", "f32", "f64")}
DTYPE = {name: f"{name[0]}{width // 8}" for name, width in WIDTH.items()}
LOWEST = {name: -(1 << WIDTH[name] - 1) if name[0] == "i" else 0 for name in INTEGERS}
HIGHEST = {name: LOWEST[name] + (1 << WIDTH[name]) - 1 for name in INTEGERS}


def wrap(value, type="i32"):
    return (value - LOWEST[type]) % (1 << WIDTH[type]) + LOWEST[type]


def saturate(value, type):
    """Converts a float to an integer."""
    return 0 if math.isnan(value) else int(min(max(value, LOWEST[type]), HIGHEST[type]))


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def remainder(a, b):
    return a - b * quotient(a, b)


@cache
def edges(type):
    """The values at which integer operations tend to go wrong."""
    width = WIDTH[type]
    magnitudes = (0, 1, 2, 3, 7, width - 1, width, width + 1, 100, 1 << width // 2, 0x5A3C_96E1_0F78_D2B5)
    extremes = {wrap((1 << width - 1) + offset, type) for offset in (-2, -1, 0, 1)}
    return sorted({wrap(sign * value, type) for value in magnitudes for sign in (1, -1)} | extremes)


def on_any_width(function):
    return lambda width, *operands: function(*operands)


# Each takes the width of its type and the operands. The caller wraps the result.
OPERATIONS = {
    "+": on_any_width(operator.add),
    "-": on_any_width(operator.sub),
    "*": on_any_width(operator.mul),
    "&": on_any_width(operator.and_),
    "|": on_any_width(operator.or_),
    "^": on_any_width(operator.xor),
    "<<": lambda width, a, b: a << b % width,
    ">>": lambda width, a, b: a >> b % width,
    "min": on_any_width(min),
    "max": on_any_width(max),
    "/": on_any_width(quotient),
    "%": on_any_width(remainder),
    "floordiv": on_any_width(operator.floordiv),
    "ceildiv": lambda width, a, b: -(-a // b),
    "mod": on_any_width(operator.mod),
    "negate": on_any_width(operator.neg),
    "~": on_any_width(operator.invert),
    "abs": on_any_width(abs),
    "sign": lambda width, a: (a > 0) - (a < 0),
    "popcount": lambda width, a: (a % (1 << width)).bit_count(),
    "clz": lambda width, a: width - (a % (1 << width)).bit_length(),
    "ctz": lambda width, a: (a & -a).bit_length() - 1 if a else width,
    "floor": on_any_width(math.floor),
    "round": on_any_width(round),
    "clamp": lambda width, a, low, high: min(max(a, low), high),
}
DIVISIONS = ("/", "%", "floordiv", "ceildiv", "mod")
COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def apply(name, type, *operands):
    """Floats are not rounded, so the result must be one that their type can hold."""
    result = OPERATIONS[name](WIDTH[type], *operands)
    return wrap(result, type) if type in LOWEST else result


def comparison_bits(a, b):
    return sum(int(compare(a, b)) << bit for bit, compare in enumerate(COMPARISONS.values()))
