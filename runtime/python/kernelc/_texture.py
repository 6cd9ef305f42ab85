"""Texels on one device, which a kernel takes as a texture or as a surface."""

import ctypes
import sys
import weakref
from typing import Any

import numpy as np

from ._arrays import Texels, describe, token_like
from ._calls import Call
from ._errors import Error
from ._memory import transfer
from ._runtime import DTYPES, runtime
from ._streams import place_of, stream_at

_NUMPY_TYPES = {code: f"{name[0]}{int(name[1:]) // 8}" for name, code in DTYPES.items() if name[0] in "iuf"}


def _destroy(address: int, _cuda_array: object) -> None:
    runtime().texture_destroy(address)


class Texture(Texels):
    """A copy of `array`, on its device. With 2 or 4 `channels`, they are its last axis.

    On a GPU, work on it is queued on the current stream of the array's library.
    """

    def __init__(self, array: object, channels: int = 1) -> None:
        call = Call("Texture")
        source = call.add_array("array", array, mutable=False)
        shape = tuple(source.shape[: source.rank])
        if channels not in (1, 2, 4):
            raise Error(f"Texture: 'channels' is {channels!r}, but a texture has 1, 2 or 4")
        if channels > 1 and shape[-1:] != (channels,):
            raise Error(f"Texture: 'array' has shape {shape}, but its last axis must be the {channels} channels")
        handle, stream, like = ctypes.c_void_p(), stream_at(call.places["array"]), token_like(array)
        try:
            rank = source.rank - (channels > 1)
            runtime().texture_create(stream, handle, source.dtype, int(channels), rank, source.shape)
        except Error as error:
            reason = str(error).removeprefix("kc_texture_create: ")
            raise Error(f"Texture: 'array' of shape {shape} cannot be a texture: {reason}") from None
        self._own(handle, like)
        self.copy_from(array)

    @classmethod
    def from_cuda(cls, cuda_array: Any, device: object = None) -> "Texture":
        """Uses a `cupy.cuda.texture.CUDAarray`, which it keeps alive, or the `cudaArray_t` that an integer holds.

        It follows CuPy, or PyTorch if CuPy is not imported, for its stream and by default for its device.
        """
        address = getattr(cuda_array, "ptr", cuda_array)
        if not isinstance(address, int):
            raise Error(f"from_cuda: 'cuda_array' must be a CUDAarray or an integer, not {type(cuda_array).__name__}")
        like, handle, texture = _token_on(device), ctypes.c_void_p(), cls.__new__(cls)
        runtime().texture_from_cuda(stream_at(describe(like, None, mutable=False)[1]), handle, address)
        texture._own(handle, like, cuda_array)
        return texture

    def _own(self, handle: ctypes.c_void_p, like: object, cuda_array: object = None) -> None:
        # The handle has the finaliser, since `copy.copy` makes a second Texture with it.
        weakref.finalize(handle, _destroy, handle.value or 0, cuda_array).atexit = False
        super().__init__(handle, runtime().texture_texels(handle), like)

    def __repr__(self) -> str:
        return f"<kernelc.Texture of {self.dtype}, shape {self.shape}, channels={self.channels}, on {self.device}>"

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the arrays that it is copied to and from, so with a last axis for 2 or 4 channels."""
        return tuple(self._texels.shape[: self._texels.rank])

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(_NUMPY_TYPES[self._texels.dtype])

    @property
    def channels(self) -> int:
        return int(runtime().texture_channels(self._handle))

    @property
    def device(self) -> str:
        return self._place().device_name

    def copy_from(self, source: object) -> None:
        """Sets the texels, as `kernelc.copy(texture, source)` does."""
        call = self._call("copy_from")
        transfer(call, runtime().texture_upload, self._handle, call.add_array("source", source, mutable=False))

    def copy_to(self, destination: object) -> None:
        """Gets the texels, as `kernelc.copy(destination, texture)` does."""
        call = self._call("copy_to")
        array = call.add_array("destination", destination, mutable=True)
        transfer(call, runtime().texture_download, self._handle, array)

    def _call(self, owner: str) -> Call:
        call = Call(owner)
        call.add_array("texture", self, mutable=False)
        return call


def _token_on(device: object) -> object:
    """To both libraries, the ordinal None means their current device."""
    ordinal = None if device is None else place_of(device).ordinal
    if ordinal is None and device is not None:
        raise Error("from_cuda: 'device' must be a GPU")
    if cupy := sys.modules.get("cupy"):
        with cupy.cuda.Device(ordinal):
            return cupy.empty(1, "u1")
    if torch := sys.modules.get("torch"):
        return torch.empty(1, device=torch.device("cuda", ordinal))
    raise Error("from_cuda: import CuPy or PyTorch first, whose streams and memory the texture will use")
