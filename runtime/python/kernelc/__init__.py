"""Loads modules that `kernelc --shared` compiled, and launches their kernels on NumPy, CuPy and PyTorch arrays."""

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
