"""The peers of the texture rows. Each has `run()`, and `copy_to(array)` for its result."""

import ctypes
from functools import partial

import numpy as np
from peers.cuda import launcher

BLOCKS = (8, 8, 8), (16, 4, 4), (16, 8, 2), (32, 8, 1)


class PlainC:
    def __init__(self, device, volume, c, s):
        self.volume, self.result = volume, np.empty_like(volume)
        pointers = [ctypes.c_void_p(array.ctypes.data) for array in (volume, self.result)]
        function = ctypes.CDLL(device.built / "resample_peer.so").resample
        self.run = partial(function, *pointers, len(volume), ctypes.c_float(c), ctypes.c_float(s))

    def copy_to(self, array):
        array[...] = self.result


class HandWrittenCuda:
    """With the fastest of BLOCKS."""

    def __init__(self, device, volume, c, s):
        from cupy.cuda import runtime, texture

        n = len(volume)
        channels = texture.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat)
        self.arrays = [texture.CUDAarray(channels, n, n, n, runtime.cudaArraySurfaceLoadStore) for _ in range(2)]
        self.arrays[0].copy_from(volume)
        self.copy_to = self.arrays[1].copy_to
        source, result = (texture.ResourceDescriptor(runtime.cudaResourceTypeArray, cuArr=each) for each in self.arrays)
        sampling = texture.TextureDescriptor(
            (runtime.cudaAddressModeClamp,) * 3, runtime.cudaFilterModeLinear, runtime.cudaReadModeElementType
        )
        objects = texture.TextureObject(source, sampling), texture.SurfaceObject(result)
        arguments = *objects, n, np.float32(c), np.float32(s)
        runs = [
            launcher("resample", "resample", tuple(n // side for side in block), block, *arguments) for block in BLOCKS
        ]
        self.run = min(runs, key=device.time_ms)
