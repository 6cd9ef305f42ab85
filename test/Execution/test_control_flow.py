"""Each grid point takes its own way through branches and loops."""

from itertools import product

import numpy as np
import pytest
from arithmetic import DTYPE, HIGHEST, LOWEST
from numpy.testing import assert_array_equal
from samples import whole

N = 203


def nested(i, limit):
    total = rounds = 0
    for a in range(limit):
        if (a + i) % 5 == 0:
            continue
        b = a
        while b > 0:
            b -= 1
            if (a ^ b) & 3 == 1:
                continue
            if b * i % 11 == 7:
                break
            if total > 900:
                return [-total, 0]
            total += a * b + 1
        if b == 4:
            break
        rounds += 1
    return [total, rounds]


def test_nested_loops_with_every_kind_of_exit(m):
    limit, out = whole(N, low=-2, high=18), np.zeros((2, N), "i4")
    m.nested(limit, out)
    assert out.T.tolist() == [nested(*point) for point in enumerate(limit.tolist())]


def test_a_return_leaves_all_the_loops_of_its_function_only(m):
    table, wanted, out = whole((5, 7), low=0, high=30), whole(N, low=0, high=30, seed=1), np.zeros((N, 2), "i4")
    m.search(table, wanted, out)
    assert out.tolist() == [[*np.argwhere(table == value).tolist(), [-1, -1]][0] for value in wanted]


def test_a_point_keeps_the_values_with_which_it_left_a_loop(m):
    limit, out = whole(N, low=0, high=25), np.zeros((3, N), "i4")
    m.leave_apart(limit, out)
    assert_array_equal(out, [limit, np.arange(N) + 2 * limit, np.minimum(limit, 20) - 1])


@pytest.mark.parametrize("mode", [0, 1, 2])
def test_shared_and_divergent_branches_mix(m, mode):
    v, i, out = whole(N), np.arange(N), np.zeros(N, "i4")
    m.classify(v, mode, out)
    otherwise = np.where(v > 3, 0, 3 * v) if mode == 1 else v + np.where(v % 2, 1000, i if mode == 2 else -i)
    assert_array_equal(out, np.where(v < -5, v + 1, otherwise))


def test_conditions_evaluate_only_what_they_need(m):
    log = np.zeros(40, "i4")
    m.lazy(log)
    assert log.tolist() == [135, 1235, 135, 124, 134, 1234, 134, 124] * 5


def test_bounds_are_evaluated_once(m):
    start = whole(N)
    limit, trips = start.copy(), np.zeros(N, "i4")
    m.bounds_once(limit, trips)
    assert_array_equal(trips, np.maximum((start + 1) // 2, 0))
    assert_array_equal(limit, start + trips)


def walk(first, end, stride):
    counters, digest = range(first, end, stride), 0
    for counter in counters:
        digest = (digest * 3 + counter) % 2**64
    return [len(counters), digest]


@pytest.mark.parametrize("type", ["i8", "i32", "i64", "u32"])
def test_steps_do_not_overflow_near_the_ends_of_a_type(m, type):
    low, high = LOWEST[type], HIGHEST[type]
    ends = (low, low + 1, low + 9, (low + high) // 2 - 3, (low + high) // 2 + 4, high - 9, high - 1, high)
    strides = [stride for stride in (1, 2, 5, high // 3, high, -1, -4, low // 3, low) if stride and stride >= low]
    ranges = [case for case in product(ends, ends, strides) if not range(*case)[300:]]
    out = np.zeros((len(ranges), 2), "u8")
    m[f"walk_{type}"](np.array(ranges, DTYPE[type]), out)
    assert dict(zip(ranges, out.tolist(), strict=True)) == {case: walk(*case) for case in ranges}


@pytest.mark.parametrize("start", [-(2**31), -20, 2**31 - 40])
def test_constant_steps_near_the_ends(m, start):
    first, out = np.arange(start, start + 40).astype("i4"), np.zeros((4, 40, 2), "u8")
    fixed = np.add(walk(120, 135, 1), walk(2**31 - 8, 2**31 - 1, 5)).tolist()
    for end in (start, start + 17, start + 39):
        m.walk_by_constants(first, end, out)
        expected = [[walk(at, end, 1), walk(at, end, 7), walk(end, at, -3), fixed] for at in first.tolist()]
        assert out.transpose(1, 0, 2).tolist() == expected


def test_a_step_of_zero_faults(m):
    with m.faulting("first..end step stride", "step"):
        m.walk_i32(np.array([(0, 5, 1), (0, 5, 0)], "i4"), np.zeros((2, 2), "u8"))
