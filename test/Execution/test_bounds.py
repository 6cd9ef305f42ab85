"""A kernel faults exactly when an index is out of bounds, whatever the compiler has proved or moved to the launch."""

from functools import cache
from itertools import product

import kernelc
import numpy as np
import pytest
from arithmetic import quotient, remainder, wrap


def changed_after_guard(i, k, m):
    indices = []
    for j in range(i, m, 3):
        indices.append(j + 3)
        if j + 3 >= k:
            break
    return indices


def unsigned(value):
    return wrap(value, "u32")


# The indices that grid point i of each kernel reads, in order.
READS = {
    "next": lambda i, k, m: [i + 1],
    "shifted": lambda i, k, m: [wrap(i + k)],
    "scaled": lambda i, k, m: [wrap(i * k)],
    "reversed": lambda i, k, m: [m - 1 - i],
    "there_and_back": lambda i, k, m: [i],
    "widened_sum": lambda i, k, m: [wrap(i + k) - k],
    "halved_product": lambda i, k, m: [quotient(wrap(i * k), 2)],
    "square": lambda i, k, m: [min(wrap(k * k), m - 1)],
    "remainder": lambda i, k, m: [remainder(wrap(i + k), m)] if m else [],
    "remainder_of_abs": lambda i, k, m: [remainder(wrap(abs(wrap(i + k))), m)] if m else [],
    "remainder_of_product": lambda i, k, m: [remainder(wrap(i * k), m)] if m and k >= 0 else [],
    "unsigned_remainder": lambda i, k, m: [unsigned(i - 2) % unsigned(k)] if k else [],
    "unsigned_quotient": lambda i, k, m: [unsigned(i - 2) // unsigned(k)] if k else [],
    "masked": lambda i, k, m: [wrap(i + k) & (m - 1)],
    "clamped": lambda i, k, m: [min(max(wrap(i + k), 0), m - 1)],
    "narrowed": lambda i, k, m: [wrap(i, "i8")] if i < m else [],
    "shifted_left": lambda i, k, m: [wrap(i << k)] if 0 <= k < 32 and wrap(i << k) < m else [],
    "upper_guard_only": lambda i, k, m: [wrap(i + k)] if wrap(i + k) < m else [],
    "guard_that_wraps": lambda i, k, m: [wrap(i + k)] if k >= 0 and wrap(i + k) < m else [],
    "guard_off_by_one": lambda i, k, m: [i] if i <= m else [],
    "either_guard": lambda i, k, m: [wrap(i + k)],
    "failed_guard": lambda i, k, m: [] if i < k and i < m else [i],
    "unequal_guard": lambda i, k, m: [i] if i != m else [],
    "unsigned_guard": lambda i, k, m: [i - 1] if unsigned(i - 1) < unsigned(k) and k <= m else [],
    "chosen": lambda i, k, m: [i - 1 if i > k else i + 1] if i < m else [],
    "changed_after_guard": changed_after_guard,
    "window": lambda i, k, m: range(i, i + remainder(k, 8)),
    "stepped": lambda i, k, m: range(i, m + 1, 4),
    "downward": lambda i, k, m: range(min(k, m), i, -1),
}
KS = (-(2**31), -1, 0, 1, 2, 31, 46_341, 2**30, 2**31 - 2)
EXTENTS = ((0, 1), (1, 1), (7, 3), (19, 19), (20, 19), (18, 19), (17, 19), (37, 19), (130, 129))


@cache
def last_reads(kernel, k, m, n):
    """The last index that each point reads, or -1 for none. Gives None if a fault is due."""
    reads = [READS[kernel](i, k, m) for i in range(n)]
    is_safe = all(0 <= index < m for indices in reads for index in indices)
    return [indices[-1] if indices else -1 for indices in reads] if is_safe else None


@pytest.mark.parametrize("kernel", READS)
def test_faults_exactly_when_due(m, kernel):
    outcomes = set()
    for k, (length, n) in product(KS, EXTENTS):
        out = np.full(n, -1, "i4")
        try:
            m[kernel](k, np.arange(length, dtype="i4"), out)
            results = out.tolist()
        except kernelc.Fault:
            results = None
        assert results == last_reads(kernel, k, length, n), f"k = {k}, m = {length}, n = {n}"
        outcomes.add(results is None)
    assert outcomes == {False, True}
