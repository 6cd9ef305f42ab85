"""`kernelc.hashmap_bytes`, what can be passed as a map, and maps on a tape."""

import ctypes
import itertools
import mmap

import kernelc
import numpy as np
import pytest
from kernelc._runtime import DTYPES

BYTES = kernelc.hashmap_bytes("hashmap<i32, f64>", 10)


def test_sizes_are_those_of_the_runtime(library):
    in_c = ctypes.CDLL(library).kc_hashmap_bytes
    in_c.restype, in_c.argtypes = ctypes.c_size_t, [ctypes.c_int] * 3 + [ctypes.c_size_t]
    kinds = enumerate(["hashmap<{}, {}>", "mut hashset< {} >", "multimap<{},{}>"], 1)
    counts = [*range(40), np.int32(2**31 - 1), 2**56 - 1]
    for (kind, text), key, value, count in itertools.product(kinds, ["i32", "u64"], ["u32", "f32", "f64"], counts):
        assert kernelc.hashmap_bytes(text.format(key, value), count) == in_c(kind, DTYPES[key], DTYPES[value], count)


@pytest.mark.parametrize("text", ["hashmap<i32>", "hashset<i32, i32>", "hashmap<f32, i32>", "multimap<i32, u8>", "", 5])
def test_wrong_types_are_refused(text):
    with pytest.raises(kernelc.Error, match="is not hashmap<K, V>"):
        kernelc.hashmap_bytes(text, 1)


@pytest.mark.parametrize("entries", [-1, 2**56, 1e6, "1"])
def test_wrong_counts_are_refused(entries):
    with pytest.raises(kernelc.Error, match="'entries'"):
        kernelc.hashmap_bytes("hashset<i32>", entries)


@pytest.mark.parametrize("dtype, shape", [("u1", BYTES), ("f8", (2, BYTES // 16))])
def test_any_contiguous_array_is_a_map(maps, on, dtype, shape):
    gains, y = on.zeros(shape, dtype), on.zeros(2)
    maps.set_gain(gains, 1, 5.0)
    maps.amplify(gains, on.put([2, 3]), y)
    assert on.get(y) == [2, 15]


def test_a_buffer_is_a_map(maps):
    gains, y = mmap.mmap(-1, BYTES), np.zeros(2)
    maps.set_gain(gains, 0, 5.0)
    maps.amplify(memoryview(gains).toreadonly(), np.ones(2), y)
    assert y.tolist() == [5, 1]


@pytest.mark.parametrize(
    "gains, message",
    [
        (np.zeros(2 * BYTES, "u1")[::2], "must be contiguous"),
        (np.zeros(BYTES + 8, "u1")[8:], "must be aligned to 16 bytes"),
        (np.zeros(8, "u1"), "has 8 bytes"),
        (np.zeros(0, "u1"), "has 0 bytes"),
        (np.zeros(BYTES, object), "holds Python objects"),
        (bytes(BYTES), "is read-only"),
        ({}, "not dict"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_a_map(maps, gains, message):
    with pytest.raises(kernelc.Error, match=f"set_gain: 'gains' .*{message}"):
        maps.set_gain(gains, 0, 1.0)


def test_the_tape_sees_each_map_as_its_launch_did(maps, on):
    gains, x, y = on.zeros(BYTES, "u1"), on.put([1, 1]), on.zeros(2)
    maps.set_gain(gains, 0, 2.0)
    with kernelc.Tape() as tape:
        maps.amplify(gains, x, y)
        maps.amplify_by_first(gains, y, x)
        maps.set_gain(gains, 0, 3.0)
        maps.amplify(gains, x, y)
        kernelc.zero(gains)
        maps.amplify(gains, y, x)
        maps.set_gain(gains, 1, 100.0)
    last, dx = on.get(gains), on.put([1, 1])
    tape.backward([(x, dx)])
    assert on.get(dx) == on.get(x) == [12, 49] and on.get(gains) == last
