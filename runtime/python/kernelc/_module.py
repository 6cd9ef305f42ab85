"""A loaded module: its kernels, structs and globals."""

import ctypes
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import Error
from ._kernel import Kernel
from ._recording import stream_for
from ._runtime import DTYPES, Array, Buffer, runtime
from ._streams import place_of, stream_at
from ._types import parse_structs, parse_type

_Item = TypeVar("_Item")


def _bytes_at(address: int, size: int) -> Array:
    return Array(address, DTYPES["u8"], 1, (size,), (1,))


class Module:
    """Each kernel is an attribute, `m.saxpy`, and an item, `m["saxpy"]`.

    A kernel hides a method of the same name, which can still be called as in `Module.dtype(m, "Body")`. For the same
    reason, the methods use only private names of `self`.
    """

    def __init__(self, info: int, reflection: Mapping[str, Any]) -> None:
        self.__info = info
        self.__name = reflection["name"]
        self.__structs = parse_structs(reflection["structs"])
        self.__globals = {item["name"]: (index, item) for index, item in enumerate(reflection["globals"])}
        self.__kernels = {item["name"]: Kernel(info, item, self.__structs) for item in reflection["kernels"]}
        vars(self).update(self.__kernels)

    def __repr__(self) -> str:
        return f"<kernelc module {self.__name}: {', '.join(self.__kernels)}>"

    def __getattr__(self, name: str) -> Kernel:
        raise AttributeError(f"the module has no kernel '{name}'", name=name, obj=self)

    def __getitem__(self, name: str) -> Kernel:
        return self.__kernels[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.__kernels)

    def load(self, device: object) -> None:
        """Loads the code on a device now, rather than at the first launch there."""
        runtime().module_load(stream_at(place_of(device)), self.__info)

    def dtype(self, name: str) -> np.dtype[Any]:
        """The NumPy dtype of a struct."""
        return self.__find("struct", self.__structs, name).dtype

    def global_address(self, name: str, device: object = "cpu") -> tuple[int, int]:
        """The address of a global on a device, and its size in bytes."""
        buffer = self.__locate(name, stream_at(place_of(device)))
        return buffer.data, buffer.bytes

    def read_global(self, name: str, device: object = "cpu") -> NDArray[Any]:
        """A NumPy copy of a global. It waits for the current stream's launches, and raises their faults."""
        host, stream = self.__zeros_like(name), stream_at(place_of(device))
        buffer = self.__locate(name, stream)
        runtime().copy(stream, _bytes_at(host.ctypes.data, host.nbytes), _bytes_at(buffer.data, buffer.bytes))
        runtime().sync(stream)
        return host

    def write_global(self, name: str, values: ArrayLike, device: object = "cpu") -> None:
        """Sets a global from host values, which are broadcast. It waits as `read_global` does."""
        host = self.__zeros_like(name)
        try:
            _assign_exactly(host, np.asarray(values))
        except (TypeError, ValueError, FloatingPointError) as error:
            raise Error(f"{self.__name}: cannot set '{name}': {error}") from None
        stream = stream_for(name, place_of(device), [host])
        buffer = self.__locate(name, stream)
        runtime().copy(stream, _bytes_at(buffer.data, buffer.bytes), _bytes_at(host.ctypes.data, host.nbytes))
        runtime().sync(stream)

    def __find(self, kind: str, items: Mapping[str, _Item], name: str) -> _Item:
        if name not in items:
            raise Error(f"{self.__name} has no {kind} '{name}'; it has: {', '.join(items) or 'none'}")
        return items[name]

    def __zeros_like(self, name: str) -> NDArray[Any]:
        _, item = self.__find("global", self.__globals, name)
        result: NDArray[Any] = np.zeros(item["shape"], parse_type(item["type"], self.__structs).dtype)
        return result

    def __locate(self, name: str, stream: ctypes.c_void_p) -> Buffer:
        index, _ = self.__find("global", self.__globals, name)
        buffer = Buffer()
        runtime().module_global(stream, self.__info, index, buffer)
        return buffer


def _assign_exactly(destination: NDArray[Any], source: NDArray[Any]) -> None:
    """Floats may round; nothing else may change."""
    both_whole = destination.dtype.kind in "iub" and source.dtype.kind in "iub"
    with np.errstate(over="raise"):
        np.copyto(destination, source, casting="unsafe" if both_whole else "same_kind")
    if both_whole and (destination != source).any():
        raise ValueError(f"a value does not fit in {destination.dtype}")
