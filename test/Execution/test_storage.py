"""Tables, globals and local arrays."""

import numpy as np
from device import DEVICE
from numpy.testing import assert_array_equal
from samples import LONG, whole

N = 131


def test_tables(m):
    k, out = whole(N, low=0, high=7), np.zeros((4, N))
    m.look_up(k, out)
    weights, colours = np.array([[0.5, -1, 2], [4, 8, -16]]), np.array([[1, 2, 3], [40, 50, 60]])
    assert_array_equal(out[0], np.array([2, 3, 5, 7, 11, 13, 251])[k])
    assert_array_equal(out[1], weights[k % 2, k % 3])
    assert_array_equal(out[2], weights.sum(1)[k % 2] + 251)
    assert_array_equal(out[3], 0.25 + k % 2 / 2 + colours[k % 2, k % 3])


def test_a_table_is_checked(m):
    with m.faulting("PRIMES[k[i]]", "index 7 is out of bounds for axis 0 of 'PRIMES' (extent 7)"):
        m.look_up(np.array([0, 7, 1], "i4"), np.zeros((4, 3)))


def test_globals_start_at_zero_and_last_between_launches(m):
    m.raw.write_global("calls", 5, DEVICE)
    out, expected = np.zeros((5, 7, 2), "f4"), np.zeros((5, 7, 2))
    for count in (3, LONG):
        m.deposit(count)
        np.add.at(expected, (np.arange(count) % 5, np.arange(count) % 7), (1, 0.5))
    m.withdraw(out)
    assert_array_equal(out, expected)
    assert m.raw.read_global("calls", DEVICE) == 8 + LONG
    assert not m.raw.read_global("field", DEVICE).any()


def test_each_point_sorts_its_own_local_array(m):
    values, counts, out = whole((N, 12), "i2", -99, 99), whole(N, low=0, high=13), np.ones((N, 12), "i2")
    m.sort_rows(values, counts, out)
    for row, count, results in zip(values.tolist(), counts, out.tolist(), strict=True):
        assert results == sorted(row[:count]) + [0] * (12 - count)


def test_a_local_array_in_a_loop_is_zeroed_on_every_trip(m):
    def expected(i, trips):
        return sum((trip + 1) * ((trip % 3 == 0) + (i % 4 == 1)) + 100 * (i % 2 == 0) for trip in range(trips))

    trips, out = whole(N, low=0, high=8), np.zeros(N, "i4")
    m.zeroed_on_every_trip(trips, out)
    assert out.tolist() == [expected(*point) for point in enumerate(trips.tolist())]


def test_a_local_array_of_vectors(m):
    k, out, i = whole(N, low=0, high=3), np.zeros((N, 3), "f4"), np.arange(N)
    m.local_vectors(k, out)
    corners = np.array([[(1, 2, 3), (at, at, at), (0, 0, 0)] for at in i])
    corners[i, k, 1] = -1
    assert_array_equal(out, corners[:, 2] + corners[i, k] + corners[:, 0])


def test_the_largest_local_array(m):
    out = np.zeros(N, "i4")
    m.largest(whole(N, low=0, high=4096), out)
    assert_array_equal(out, np.arange(N) + 8)
    with m.faulting("cells[k[i]]", "index 4096 is out of bounds for axis 0 of 'cells'"):
        m.largest(np.full(N, 4096, "i4"), out)
