"""Loads modules that `kernelc --shared` compiled, and launches their kernels on NumPy, CuPy and PyTorch arrays."""

from ._errors import Error, Fault
from ._kernel import Kernel
from ._loader import load
from ._module import Module
from ._streams import sync

__all__ = ["Error", "Fault", "Kernel", "Module", "load", "sync"]
