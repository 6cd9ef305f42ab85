"""`kernelc.hashmap_bytes`."""

import ctypes
import itertools

import kernelc
import numpy as np
import pytest
from kernelc._runtime import DTYPES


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
