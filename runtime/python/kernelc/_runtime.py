"""The C runtime's types and functions, as <kernelc/runtime.h> and <kernelc/abi.h> declare them."""

import ctypes
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_int32, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any

from ._errors import Error, Fault

ABI_VERSION = 11
MAX_RANK = 8
DEVICE_CPU = 1
DEVICE_CUDA_0 = 2
_ERROR_FAULT = 1
ERROR_GRADIENT = 16

_DTYPE_NAMES = ("bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "bf16", "f32", "f64", "struct")
DTYPES = {name: code for code, name in enumerate(_DTYPE_NAMES, 1)}


class Array(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("dtype", c_int),
        ("rank", c_int32),
        ("shape", c_int64 * MAX_RANK),
        ("strides", c_int64 * MAX_RANK),
        ("device", c_int32),
        ("struct_size", c_uint32),
        ("reserved", c_uint64 * 3),
    ]


class Buffer(ctypes.Structure):
    _fields_ = [("data", c_void_p), ("bytes", c_size_t)]


class Gradient(ctypes.Structure):
    _fields_ = [("array", Array), ("gradient", Array)]


ForwardFunction = CFUNCTYPE(c_int, c_void_p, c_void_p)
BackwardFunction = CFUNCTYPE(c_int, c_void_p, c_void_p, POINTER(Array), POINTER(Array))


class CustomStep(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("inputs", POINTER(Array)),
        ("input_count", c_size_t),
        ("outputs", POINTER(Array)),
        ("output_count", c_size_t),
        ("forward", ForwardFunction),
        ("backward", BackwardFunction),
        ("user", c_void_p),
    ]


class ModuleInfo(ctypes.Structure):
    """The first fields of kc_module_info."""

    _fields_ = [
        ("abi_version", c_uint32),
        ("name", c_char_p),
        ("state", c_void_p),
        ("fatbin", c_void_p),
        ("reflection", c_char_p),
    ]


class Runtime:
    """A function that gives a status raises its message instead."""

    def __init__(self, library: ctypes.CDLL) -> None:
        self._library = library
        self._last_error = self._declare("kc_last_error", c_char_p)
        self.module_kernel = self._declare("kc_module_kernel", c_void_p, c_void_p, c_uint32)
        self.stream_create = self._checked("kc_stream_create", POINTER(c_void_p), c_char_p)
        self.stream_from_cuda = self._checked("kc_stream_from_cuda_device", POINTER(c_void_p), c_void_p, c_int)
        self.sync = self._checked("kc_sync", c_void_p)
        self.copy = self._checked("kc_copy", c_void_p, Array, Array)
        self.zero = self._checked("kc_zero", c_void_p, Array)
        self.alloc = self._checked("kc_alloc", c_void_p, POINTER(Array), c_int, c_int, POINTER(c_int64))
        self.free = self._declare("kc_free", c_int, c_void_p, Array)
        making = c_void_p, POINTER(c_void_p)
        self.texture_create = self._checked("kc_texture_create", *making, c_int, c_int, c_int, POINTER(c_int64))
        self.texture_from_cuda = self._checked("kc_texture_from_cuda", *making, c_void_p)
        self.texture_destroy = self._declare("kc_texture_destroy", None, c_void_p)
        self.texture_upload = self._checked("kc_texture_upload", c_void_p, c_void_p, Array)
        self.texture_download = self._checked("kc_texture_download", c_void_p, c_void_p, Array)
        self.texture_texels = self._declare("kc_texture_texels", Array, c_void_p)
        self.texture_channels = self._declare("kc_texture_channels", c_int, c_void_p)
        call = c_void_p, c_void_p, POINTER(c_char_p)
        self.launch = self._checked("kc_launch", *call)
        self.check_launch = self._checked("kc_check_launch", *call)
        self.residual_bytes = self._checked("kc_residual_bytes", *call, POINTER(c_size_t))
        self.module_load = self._checked("kc_module_load", c_void_p, c_void_p)
        self.module_global = self._checked("kc_module_global", c_void_p, c_void_p, c_uint32, POINTER(Buffer))
        self.tape_create = self._checked("kc_tape_create", POINTER(c_void_p), c_void_p)
        self.tape_destroy = self._declare("kc_tape_destroy", None, c_void_p)
        self.tape_begin = self._checked("kc_tape_begin", c_void_p)
        self.tape_reset = self._checked("kc_tape_reset", c_void_p)
        self.tape_backward = self._checked("kc_tape_backward", c_void_p, POINTER(Gradient), c_size_t)
        self.tape_custom = self._checked("kc_tape_custom", c_void_p, POINTER(CustomStep))

    def _declare(self, name: str, result: Any, *parameters: Any) -> Any:
        function = self._library[name]
        function.restype, function.argtypes = result, parameters
        return function

    def _checked(self, name: str, *parameters: Any) -> Any:
        function = self._declare(name, c_int, *parameters)
        function.errcheck = self._raise_failure
        return function

    def _raise_failure(self, status: int, *_: object) -> None:
        if status != 0:
            raise (Fault if status == _ERROR_FAULT else Error)(self._last_error().decode(errors="replace"))


_instance: Runtime | None = None


def adopt(module_library: ctypes.CDLL) -> None:
    """The dynamic linker gives every module the libkernelc_rt.so that lay beside the first one."""
    global _instance
    _instance = _instance or Runtime(module_library)


def runtime() -> Runtime:
    if _instance is None:
        raise Error("no module is loaded; call kernelc.load first, since the runtime comes with a module")
    return _instance
