"""Wide, masked and gathered accesses touch what the plain ones would, at every size and alignment."""

import ctypes
import mmap
from itertools import product

import numpy as np
import pytest
from device import ON_GPU, array_library, to_device, to_host
from numpy.testing import assert_array_equal
from samples import LENGTHS, LONG, SHAPES, whole


def check_scale(m, n):
    x, y = whole(n, "f4"), whole(n, "f4", seed=1)
    expected = 0.5 * x + y
    m.scale(0.5, x, y)
    assert_array_equal(y, expected)


def check_mixed_widths(m, n):
    a, b, c = whole(n, "u1", 0, 256), whole(n, "i2", -999, 999, seed=1), whole(n, "f8", seed=2)
    narrow, sums = np.zeros(n, "u1"), np.zeros(n)
    m.mixed_widths(a, b, c, narrow, sums)
    assert_array_equal([narrow, sums], [(a + b) % 256, a + b + c])


def check_conditional_stores(m, n):
    v, words, narrow = whole(n), np.full(n, 77, "i4"), np.full(n, 77, "i1")
    m.some(v, words, narrow)
    assert_array_equal([words, narrow], [np.where(v > 0, v, 77), np.where(np.arange(n) % 3 != 1, v, 77)])


def check_constant_strides(m, n):
    v, backward, pairs, thirds = np.arange(2 * n, dtype="i4"), *(np.full(k * n, -1, "i4") for k in (1, 2, 3))
    m.reorder(v, backward, pairs, thirds)
    assert_array_equal(backward, v[:n][::-1])
    assert_array_equal(pairs, v ^ 1)
    assert_array_equal(thirds.reshape(n, 3).T, [[-1] * n, v[::-2], [-1] * n])


def check_vectors(m, n):
    a, b, out, partly = whole((n, 3), "f4"), whole((n, 3), "u1", 0, 256), np.zeros((n, 4), "f4"), np.ones((n, 3), "f4")
    m.vectors(a, b, out, partly)
    assert_array_equal(out, np.c_[a + b, np.ones(n)])
    assert_array_equal(partly, np.c_[np.ones(n), a[:, 2], np.ones(n)])


def check_gather_and_scatter(m, n):
    k, a, b = np.random.default_rng(0).permutation(n).astype("i4"), whole(n, "u1", 0, 256), whole(n, "f8")
    gathered, scattered = np.zeros(n), np.zeros(n, "i2")
    m.permute(k, a, b, gathered, scattered)
    assert_array_equal([gathered, scattered[k]], [a[k] + b[k], np.arange(n).astype("i2")])


def check_guarded_neighbours(m, n):
    v, out = whole(n), np.zeros(n, "i4")
    m.smooth(v, out)
    assert_array_equal(out, np.r_[0, v[:-1]] + 2 * v + 3 * np.r_[v[1:], v[-1]] + 4 * np.r_[v, [0] * 5][5:])


def check_offsets(m, n):
    for start in (0, 1, 4):
        v, out = whole(n + start), np.zeros(n, "i4")
        m.offset_copy(v, start, out)
        assert_array_equal(out, v[start:])


CHECKS = (
    check_scale,
    check_mixed_widths,
    check_conditional_stores,
    check_constant_strides,
    check_vectors,
    check_gather_and_scatter,
    check_guarded_neighbours,
    check_offsets,
)


@pytest.mark.parametrize("check", CHECKS)
def test_every_length(m, check):
    for n in (*LENGTHS, LONG):
        check(m, n)


class Fenced:
    """Launches kernels on copies of their arrays that start or end at a page that cannot be read."""

    def __init__(self, module, at_end):
        self.module, self.at_end = module, at_end

    def fence(self, array):
        page = mmap.PAGESIZE
        room = -(-array.nbytes // page) * page
        memory = np.frombuffer(mmap.mmap(-1, room + 2 * page), "u1")
        for guard in (memory[:page], memory[-page:]):
            assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(guard.ctypes.data), ctypes.c_size_t(page), 0) == 0
        copy = np.ndarray(array.shape, array.dtype, memory, page + (room - array.nbytes if self.at_end else 0))
        copy[...] = array
        return copy

    def __getattr__(self, kernel):
        def launch(*arguments):
            copies = [self.fence(value) if isinstance(value, np.ndarray) else value for value in arguments]
            self.module[kernel](*copies)
            for value, copy in zip(arguments, copies, strict=True):
                if copy is not value:
                    value[...] = copy

        return launch


@pytest.mark.skipif(ON_GPU, reason="compute-sanitizer finds such reads on a GPU")
@pytest.mark.parametrize("check", CHECKS)
def test_idle_lanes_read_nothing_outside_an_array(once, check):
    for at_end, n in product((False, True), (1, 3, 4, 8, 15, 16, 17, 32, 37)):
        check(Fenced(once.raw, at_end), n)


def test_a_stencil_leaves_the_border(m):
    for shape in SHAPES:
        u, out, expected = whole(shape, "f4"), np.full(shape, 77, "f4"), np.full(shape, 77.0)
        m.stencil(u, out)
        taps = ((-1, 0), (1, 1), (0, -2), (0, -1), (0, 0), (0, 1))
        total = sum(weight * np.roll(u, (-dy, -dx), (0, 1)) for weight, (dy, dx) in enumerate(taps, 1))
        expected[1:-1, 2:-1] = total[1:-1, 2:-1]
        assert_array_equal(out, expected)


def test_transposing_and_broadcasting(m):
    for h, w in SHAPES:
        a, row, column, out = whole((h, w), "i2"), whole(w, "i2"), whole(h, "i2", seed=1), np.zeros((w, h), "i2")
        m.transposed(a, row, column, out)
        assert_array_equal(out.T, a + np.outer(column, row))


def test_loops_that_read_in_order(m):
    for (n, length), first in product((*SHAPES, (3, 0)), (0, 1, 4)):
        a, weights, out = whole((n, length), "f4"), whole((length, 3), "f4", seed=1), np.ones((n, 3), "f4")
        m.streams(a, weights, first, out)
        assert_array_equal(out, a[:, first:] @ weights[first:])


@pytest.mark.parametrize("roles", ["abc", "aac", "aba", "abb", "aaa"])
def test_a_point_sees_its_own_writes_through_any_argument(m, roles):
    n = 133
    arrays = {name: whole(n, seed=seed) for seed, name in enumerate("abc")}
    model = {name: array.copy() for name, array in arrays.items()}
    seen = np.zeros((n, 3), "i4")
    m.in_order(*(arrays[name] for name in roles), seen)
    a, b, c = (model[name] for name in roles)
    a[:] = c + 1
    b[:] = a * 2
    total = 0
    for _ in range(n % 4 + 20):
        total = total + c
        b += 1
    assert_array_equal(seen.T, [a, c, total])
    assert_array_equal(list(arrays.values()), list(model.values()))


VIEWS = {
    "packed": lambda a: a.reshape(-1)[: 12 * 20].reshape(12, 20),
    "padded rows": lambda a: a[:12, :20],
    "odd corner": lambda a: a[1:13, 3:23],
    "transposed": lambda a: a.T[:12, :20],
    "upside down": lambda a: a[11::-1, :20],
    "mirrored and sparse": lambda a: a[::4, 39::-2],
}


@pytest.mark.parametrize("source", [*VIEWS, "one row", "one column"])
def test_any_strides(once, source):
    def read(a, library):
        repeated = {"one row": a[:1, :20], "one column": a[:12, :1]}
        return VIEWS[source](a) if source in VIEWS else library.broadcast_to(repeated[source], (12, 20))

    values = np.arange(48 * 44, dtype="i4").reshape(48, 44)
    for name, write in VIEWS.items():
        target, expected = to_device(np.zeros_like(values)), np.zeros_like(values)
        once.raw.copy(read(to_device(values), array_library()), write(target))
        write(expected)[...] = read(values, np)
        assert_array_equal(to_host(target), expected, name)


def test_an_array_of_more_than_four_gigabytes(once):
    # On the CPU, only the pages that are touched take memory.
    a = array_library().zeros((4097, 2**20), "u1")
    once.raw.last_row(a, 100)
    once.raw.last_bytes(a.reshape(-1), 100)
    assert to_host(a[-1, -101:]).tolist() == [0, *range(157, 256), 0]
    assert not to_host(a[0]).any()
