"""Integers wrap in their own width, at run time and when folded."""

import numpy as np
import pytest
from arithmetic import DIVISIONS, DTYPE, INTEGERS, apply, comparison_bits, edges, quotient, remainder, wrap
from numpy.testing import assert_array_equal
from samples import pairs


def operations(type, a, b):
    """What `operate` gives, by name."""
    results = {name: apply(name, type, a, b) for name in ("+", "-", "*", "&", "|", "^", "<<", ">>", "min", "max")}
    results |= {name: apply(name, type, a) for name in ("negate", "~", "abs", "sign", "popcount", "clz", "ctz")}
    results |= {f"{name} {by}": apply(name, type, a, wrap(by, type)) for by in (7, 8, -1) for name in "/%"}
    results |= {">> 67": apply(">>", type, a, 67), "comparisons": comparison_bits(a, b)}
    return results | {name: apply(name, type, a, b) if b else 0 for name in DIVISIONS}


def check_operations(type, a, b, results):
    expected = operations(type, a, b)
    assert dict(zip(expected, results, strict=True)) == expected, (a, b)


@pytest.mark.parametrize("type", INTEGERS)
def test_every_operation_on_every_pair_of_edge_values(m, type):
    a, b = pairs(edges(type), DTYPE[type])
    out = np.zeros((30, len(a)), a.dtype)
    m[f"operate_{type}"](a, b, out)
    for case in zip(a.tolist(), b.tolist(), out.T.tolist(), strict=True):
        check_operations(type, *case)


def test_folding_gives_what_the_run_would(once):
    out, rows = np.zeros(6, "i8"), np.zeros((4, 30), "i1")
    once.folded(out, rows)
    assert out.tolist() == [144, -(2**31), 144, 0, 2**40, -41]
    for (a, b), results in zip([(-128, -1), (127, 9), (-7, 2), (0, 0)], rows.tolist(), strict=True):
        check_operations("i8", a, b, results)


def test_conversions_between_all_widths_wrap(m):
    values = sorted({wrap(value, "u64") for type in INTEGERS for value in edges(type)})
    out = np.zeros((8, 8, len(values)), "u8")
    m.convert(np.array(values, "u8"), out)
    for source, results in zip(INTEGERS, out, strict=True):
        for target, row in zip(INTEGERS, results.tolist(), strict=True):
            assert row == [wrap(wrap(wrap(value, source), target), "u64") for value in values], (source, target)


def test_narrow_operands_widen_by_their_own_sign(once):
    out = np.zeros(8, "i8")
    once.widen(-100, 200, -300, 65_500, -7, 2**32 - 1, -(2**40), 2**64 - 1, out)
    assert out.tolist() == [-400, -100, 65_493, 2**32 - 1 - 2**40, 164, 16, -7 << 8, 2**32 - 2]


def test_compound_assignments(m):
    def expected(v):
        v = wrap(quotient(wrap((v + 1000) * 77 - 5), 3) << 9) ^ 0x1234
        return (quotient(remainder((v >> 2 | 64) & ~3, 100_003) * 5, 2) ^ 9) << 1

    a = np.array(edges("i32"), "i4")
    out = np.zeros_like(a)
    m.compound(a, out)
    assert out.tolist() == [expected(v) for v in a.tolist()]


@pytest.mark.parametrize("flip", [False, True])
def test_booleans(m, flip):
    p, q = pairs([False, True, True, False, True, False, False], bool)
    out, count = np.zeros((8, len(p)), bool), np.zeros(len(p), "u1")
    m.logic(p, q, flip, out, count)
    assert_array_equal(out.view("u1"), [p & q, p | q, p ^ q, ~p, p & ~q, ~p | q, p == q, np.where(p, q, flip)])
    assert_array_equal(count, p.astype(int) + q + flip)


def test_precedence(once):
    out = np.zeros(7, "i4")
    once.precedence(2, out)
    assert out.tolist() == [14, 7, 1, 15, 3, 2, 1]
