"""Launches of the hand-written CUDA beside this file. CuPy compiles each source when a row first needs it."""

from functools import cache, partial
from pathlib import Path

import numpy as np


@cache
def module(stem):
    import cupy

    return cupy.RawModule(code=Path(__file__).with_name(f"{stem}.cu").read_text(), options=("--std=c++17",))


def launcher(stem, name, grid, block, *arguments):
    """Python's integers are passed as `int`."""
    arguments = tuple(np.int32(each) if isinstance(each, int) else each for each in arguments)
    return partial(module(stem).get_function(name), grid, block, arguments)


def multiprocessors():
    import cupy

    return cupy.cuda.Device().attributes["MultiProcessorCount"]
