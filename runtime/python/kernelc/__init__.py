"""Loads modules that `kernelc --shared` compiled, and launches their kernels on NumPy, CuPy and PyTorch arrays."""

import importlib
from types import ModuleType

from ._errors import Error, Fault
from ._kernel import Kernel
from ._loader import load
from ._maps import hashmap_bytes
from ._memory import copy, zero
from ._module import Module
from ._streams import sync
from ._tape import Tape
from ._texture import Texture

__all__ = ["Error", "Fault", "Kernel", "Module", "Tape", "Texture", "copy", "hashmap_bytes", "load", "sync", "zero"]


def __getattr__(name: str) -> ModuleType:
    """`kernelc.torch` imports PyTorch, so it waits until it is used."""
    if name == "torch":
        return importlib.import_module(".torch", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
