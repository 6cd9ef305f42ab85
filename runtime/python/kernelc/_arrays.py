"""Describes NumPy, CuPy and PyTorch arrays to the runtime and back, without copying them or importing the libraries."""

import ctypes
import math
import sys
from contextlib import suppress
from functools import cache
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from ._runtime import DTYPES, MAX_RANK, Array, Buffer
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


class Texels:
    """What stands for a `Texture` where an array would. `like` is a small array of its library, on its device."""

    def __init__(self, handle: ctypes.c_void_p, texels: Array, like: object) -> None:
        self._handle, self._texels, self._like = handle, texels, like

    def _place(self) -> Place:
        return _view_of(self._like).place


def _array_for(value: Any) -> Any:
    """What tells the library and the device of an array or a texture."""
    return value._like if isinstance(value, Texels) else value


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
    """Checks what only Python knows of an array. The runtime checks the rest. With no `element`, any struct will do,
    and so will a texture."""
    if isinstance(value, Texels) and element is None:
        return value._texels, value._place()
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


def describe_map(value: Any, mutable: bool) -> tuple[Buffer, Place]:
    if not isinstance(value, np.ndarray) and not _cupy_of(value) and not _torch_of(value):
        with suppress(TypeError):
            value = np.asarray(memoryview(value))
    view = _view_of(value)
    if mutable and not view.writable:
        raise Refusal("is read-only, but the parameter is mut")
    if getattr(view.dtype, "hasobject", False):
        raise Refusal("holds Python objects, so it cannot be a map")
    if not (value.is_contiguous() if _torch_of(value) else value.flags.c_contiguous):
        raise Refusal("must be contiguous to be a map")
    return Buffer(view.address, math.prod(view.shape) * _item_size(value)), view.place


def describe_texture(value: object) -> tuple[ctypes.c_void_p, Place]:
    if not isinstance(value, Texels):
        raise Refusal(f"must be a kernelc.Texture, not {type(value).__name__}")
    return value._handle, value._place()


def _item_size(array: Any) -> int:
    return int(array.element_size() if _torch_of(array) else array.itemsize)


def token_like(like: object) -> object:
    """A tiny array of the same library, on the same device."""
    return zero_bytes(like, 1)[1]


def zero_bytes(like: Any, size: int) -> tuple[int, object]:
    """The address and the owner of new memory where `like` lives. Its library frees it in stream order."""
    memory: object
    like = _array_for(like)
    if cupy := _cupy_of(like):
        with cupy.cuda.Device(_view_of(like).place.ordinal):
            memory = cupy.zeros(size, "u1")
    elif torch := _torch_of(like):
        memory = torch.zeros(size, dtype=torch.uint8, device=like.device)
    else:
        memory = np.zeros(size, "u1")
    return _view_of(memory).address, memory


def packed_zeros(like: Any) -> tuple[Array, object]:
    """A zero gradient or tangent for the array or texture `like`, and the owner of its memory."""
    description, place = describe(like, None, mutable=False)
    zeros = Array(None, description.dtype, description.rank, description.shape, struct_size=description.struct_size)
    if zeros.dtype in _HALVES or isinstance(like, Texels):
        zeros.dtype, size = DTYPES["f32"], 4
    else:
        size = _item_size(like)
    for axis in reversed(range(zeros.rank)):
        zeros.strides[axis] = size
        size *= zeros.shape[axis]
    zeros.data, memory = zero_bytes(like, size)
    zeros.device = place.device_code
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
    like = _array_for(like)
    torch = _torch_of(like)
    if gradient.device == CPU.device_code:
        view = np.asarray(SimpleNamespace(__array_interface__=interface)).view(dtype)
        return torch.from_numpy(view) if torch else view
    exporter = SimpleNamespace(__cuda_array_interface__=interface)
    return torch.as_tensor(exporter, device=like.device) if torch else _cupy_of(like).asarray(exporter)
