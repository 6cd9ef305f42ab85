"""Describes NumPy, CuPy and PyTorch arrays to the runtime, without copying them or importing their libraries."""

import sys
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ._runtime import DTYPES, MAX_RANK, Array
from ._streams import CPU, Place, cupy_place, torch_place
from ._types import Refusal, Struct, ValueType

# By the name that all three libraries give them.
_SCALARS = {
    "bool": "bool",
    "bfloat16": "bf16",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"u{bits}" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
}


class _View(NamedTuple):
    address: int
    dtype: Any
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    place: Place
    writable: bool = True


def _view_of_tensor(tensor: Any) -> _View:
    if tensor.device.type not in ("cpu", "cuda"):
        raise Refusal(f"is on {tensor.device}, which is neither the CPU nor a CUDA GPU")
    if tensor.layout != sys.modules["torch"].strided or tensor.is_nested or tensor.is_neg():
        raise Refusal("must be a dense tensor whose memory holds its values")
    strides = tuple(stride * tensor.element_size() for stride in tensor.stride())
    place = torch_place(tensor.device.index) if tensor.is_cuda else CPU
    return _View(tensor.data_ptr(), tensor.dtype, tuple(tensor.shape), strides, place)


def _view_of_cupy_array(array: Any) -> _View:
    # An empty array may have no memory, and so no device.
    ordinal = array.device.id if array.data.ptr else sys.modules["cupy"].cuda.Device().id
    return _View(array.data.ptr, array.dtype, array.shape, array.strides, cupy_place(ordinal))


def _view_of(value: object) -> _View:
    if isinstance(value, np.ndarray):
        return _View(value.ctypes.data, value.dtype, value.shape, value.strides, CPU, value.flags.writeable)
    if (cupy := sys.modules.get("cupy")) and isinstance(value, cupy.ndarray):
        return _view_of_cupy_array(value)
    if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
        return _view_of_tensor(value)
    raise Refusal(f"must be a NumPy, CuPy or PyTorch array, not {type(value).__name__}")


@cache
def _scalar_code(dtype: Any) -> int:
    # A NumPy dtype of the other byte order prints as ">f4", and so is not found.
    scalar = _SCALARS.get(str(dtype).removeprefix("torch."))
    if scalar is None:
        raise Refusal(f"has elements of type {dtype}, which this parameter cannot take")
    return DTYPES[scalar]


def describe(value: object, element: ValueType, mutable: bool) -> tuple[Array, Place]:
    """Checks what only Python knows of an array. The runtime checks the rest."""
    view = _view_of(value)
    if mutable and not view.writable:
        raise Refusal("is read-only, but the parameter is mut")
    if len(view.shape) > MAX_RANK:
        raise Refusal(f"has rank {len(view.shape)}, but the most is {MAX_RANK}")
    if isinstance(element, Struct) and getattr(view.dtype, "names", None) is not None:
        if view.dtype != element.dtype:
            raise Refusal(f"has dtype {view.dtype}, but {element.name} is {element.dtype}")
        code, struct_size = DTYPES["struct"], element.size
    else:
        code, struct_size = _scalar_code(view.dtype), 0
    array = Array(view.address, code, len(view.shape), view.shape, view.strides, view.place.device_code, struct_size)
    return array, view.place
