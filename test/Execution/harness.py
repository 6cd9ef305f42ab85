"""Launches kernels on copies of NumPy arrays, laid out so as to take one path through the compiled code."""

import os
from contextlib import contextmanager
from enum import Enum
from functools import cache, partial
from pathlib import Path

import kernelc
import numpy as np
import pytest
from build_modules import BUILD, BuildError, build
from device import DEVICE, to_device, to_host

MODULES = Path(os.environ.get("KERNELC_MODULES", BUILD / "test/Execution/modules")).resolve()
CANARY = 0xA5
MARGIN = 64  # Elements of canary on either side of an array.


class Layout(Enum):
    ALIGNED = "aligned"  # The fast variant, with wide accesses on a GPU.
    SHIFTED = "shifted"  # The fast variant, one element past an aligned address.
    STRIDED = "strided"  # The general variant: a canary follows each element.


class PlacedArray:
    """A copy of an array on the device, among canaries."""

    def __init__(self, array, layout):
        self.array = array
        self.start = MARGIN + (layout is Layout.SHIFTED)
        self.step = 2 if layout is Layout.STRIDED else 1
        self.elements = slice(self.start, self.start + array.size * self.step, self.step)
        image = np.full((self.elements.stop + MARGIN, array.itemsize), CANARY, "u1")
        image[self.elements] = np.ascontiguousarray(array).reshape(-1, 1).view("u1")
        self.memory = to_device(image)

    def argument(self):
        # CuPy has no structured arrays, so structs go as their bytes.
        is_struct = self.array.dtype.names is not None
        cells = self.memory if is_struct else self.memory.view(self.array.dtype)
        groups = cells[self.start : self.elements.stop].reshape(*self.array.shape, self.step, cells.shape[1])
        return groups[..., 0, :] if is_struct else groups[..., 0, 0]

    def copy_back(self):
        image = to_host(self.memory)
        self.array[...] = image[self.elements].copy().view(self.array.dtype).reshape(self.array.shape)
        image[self.elements] = CANARY
        assert (image == CANARY).all(), "the kernel wrote outside an array"


@cache
def load(name, source):
    """Gives the module or else its error, so that one that does not compile is tried only once."""
    try:
        return kernelc.load(build(MODULES, name, source))
    except BuildError as error:
        return error


class Kernels:
    """`m.name(…)` launches a kernel and waits. NumPy arguments get its results; `m.raw` is the module itself."""

    def __init__(self, name, source, layout):
        self.name, self.source, self.layout = name, source, layout
        self.raw = load(name, source)
        if isinstance(self.raw, BuildError):
            pytest.fail(str(self.raw), pytrace=False)

    def __getattr__(self, kernel):
        return self[kernel]

    def __getitem__(self, name):
        kernel = self.raw[name]
        launcher = partial(self.launch, kernel.on(DEVICE))
        launcher.vjp = partial(self.launch, kernel.vjp, device=DEVICE)
        launcher.jvp = partial(self.launch, kernel.jvp, device=DEVICE)
        return launcher

    def launch(self, function, /, *arguments, **keywords):
        arrays = [value for value in (*arguments, *keywords.values()) if isinstance(value, np.ndarray)]
        placed = {id(array): PlacedArray(array, self.layout) for array in arrays}

        def place(value):
            return placed[id(value)].argument() if id(value) in placed else value

        function(*map(place, arguments), **{name: place(value) for name, value in keywords.items()})
        try:
            kernelc.sync()
        finally:
            for array in placed.values():
                array.copy_back()

    @contextmanager
    def faulting(self, snippet, message=""):
        """Expects a fault that has the message, on the only line that holds the snippet."""
        (line,) = [number for number, text in enumerate(self.source.splitlines(), 1) if snippet in text]
        with pytest.raises(kernelc.Fault) as caught:
            yield
            kernelc.sync()
        assert f"{self.name}.kc:{line}:" in str(caught.value)
        assert message in str(caught.value)
