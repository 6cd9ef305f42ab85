"""Describes NumPy, CuPy and PyTorch arrays to the runtime and back, without copying them or importing the libraries."""

import sys
from functools import cache
from types import SimpleNamespace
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

_HALVES = DTYPES["f16"], DTYPES["bf16"]
_GRADIENT_DTYPES = {DTYPES["f32"]: "f4", DTYPES["f64"]: "f8", DTYPES["u8"]: "u1"}


class _View(NamedTuple):
    address: int
    dtype: Any
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    place: Place
    writable: bool = True


def _cupy_of(value: object) -> Any:
    """The library, if `value` is one of its arrays."""
    cupy = sys.modules.get("cupy")
    return cupy if cupy and isinstance(value, cupy.ndarray) else None


def _torch_of(value: object) -> Any:
    torch = sys.modules.get("torch")
    return torch if torch and isinstance(value, torch.Tensor) else None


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
    if _cupy_of(value):
        return _view_of_cupy_array(value)
    if _torch_of(value):
        return _view_of_tensor(value)
    raise Refusal(f"must be a NumPy, CuPy or PyTorch array, not {type(value).__name__}")


@cache
def _scalar_code(dtype: Any) -> int:
    # A NumPy dtype of the other byte order prints as ">f4", and so is not found.
    scalar = _SCALARS.get(str(dtype).removeprefix("torch."))
    if scalar is None:
        raise Refusal(f"has elements of type {dtype}, which this parameter cannot take")
    return DTYPES[scalar]


def describe(value: object, element: ValueType | None, mutable: bool) -> tuple[Array, Place]:
    """Checks what only Python knows of an array. The runtime checks the rest. With no `element`, any struct will do."""
    view = _view_of(value)
    if mutable and not view.writable:
        raise Refusal("is read-only, but the parameter is mut")
    if len(view.shape) > MAX_RANK:
        raise Refusal(f"has rank {len(view.shape)}, but the most is {MAX_RANK}")
    is_structured = getattr(view.dtype, "names", None) is not None and not view.dtype.hasobject
    if is_structured and isinstance(element, Struct) and view.dtype != element.dtype:
        raise Refusal(f"has dtype {view.dtype}, but {element.name} is {element.dtype}")
    if is_structured and isinstance(element, Struct | None):
        code, struct_size = DTYPES["struct"], view.dtype.itemsize
    else:
        code, struct_size = _scalar_code(view.dtype), 0
    array = Array(view.address, code, len(view.shape), view.shape, view.strides, view.place.device_code, struct_size)
    return array, view.place


def zero_bytes(like: Any, size: int) -> tuple[int, object]:
    """The address and the owner of new memory where `like` lives. Its library frees it in stream order."""
    memory: object
    if cupy := _cupy_of(like):
        with cupy.cuda.Device(_view_of(like).place.ordinal):
            memory = cupy.zeros(size, "u1")
    elif torch := _torch_of(like):
        memory = torch.zeros(size, dtype=torch.uint8, device=like.device)
    else:
        memory = np.zeros(size, "u1")
    return _view_of(memory).address, memory


def packed_zeros(like: Any, description: Array) -> tuple[Array, object]:
    """A zero gradient or tangent for the array `like`, and the owner of its memory."""
    zeros = Array.from_buffer_copy(description)
    size = like.element_size() if _torch_of(like) else like.itemsize
    if zeros.dtype in _HALVES:
        zeros.dtype, size = DTYPES["f32"], 4
    for axis in reversed(range(zeros.rank)):
        zeros.strides[axis] = size
        size *= zeros.shape[axis]
    zeros.data, memory = zero_bytes(like, size)
    return zeros, memory


def view_like(like: Any, gradient: Array) -> Any:
    """The gradient of `like`, as an array of the same library. It does not own its memory."""
    dtype = np.dtype(_GRADIENT_DTYPES.get(gradient.dtype) or like.dtype)
    interface = {
        "version": 3,
        "data": (gradient.data, False),
        "typestr": dtype.str,
        "shape": tuple(gradient.shape[: gradient.rank]),
        "strides": tuple(gradient.strides[: gradient.rank]),
    }
    torch = _torch_of(like)
    if gradient.device == CPU.device_code:
        view = np.asarray(SimpleNamespace(__array_interface__=interface)).view(dtype)
        return torch.from_numpy(view) if torch else view
    exporter = SimpleNamespace(__cuda_array_interface__=interface)
    return torch.as_tensor(exporter, device=like.device) if torch else _cupy_of(like).asarray(exporter)
