"""The device under test, and arrays in its memory."""

import os
from functools import cache
from pathlib import Path

import kernelc
import numpy as np

DEVICE = os.environ.get("KERNELC_DEVICE", "cpu")
ON_GPU = DEVICE != "cpu"
ORDINAL = int(DEVICE.partition(":")[2] or 0)

CPU_FLAGS = {"x86-64-v3": {"avx2", "fma", "bmi2"}, "x86-64-v4": {"avx512f", "avx512bw", "avx512cd", "avx512dq"}}


def why_unavailable():
    """Asks the system rather than the runtime, whose mistakes must fail the suite and not skip it."""
    if not ON_GPU:
        arch = os.environ.get("KERNELC_CPU_ARCH")
        has_flags = CPU_FLAGS.get(arch, set()) <= set(Path("/proc/cpuinfo").read_text().split())
        return None if has_flags else f"this CPU lacks {arch}"
    try:
        array_library()
    except (ImportError, RuntimeError) as error:
        return f"{DEVICE} needs a GPU and CuPy: {error}"
    return None


@cache
def array_library():
    if not ON_GPU:
        return np
    import cupy

    cupy.cuda.Device(ORDINAL).use()
    return cupy


def to_device(array):
    return array_library().asarray(np.array(array, order="C"))


def to_host(array):
    """Waits, and raises any fault."""
    kernelc.sync()
    return array.get() if ON_GPU else np.array(array)


def address_of(array):
    return array.data.ptr if ON_GPU else array.ctypes.data
