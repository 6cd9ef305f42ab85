"""`kernelc.Texture` by itself."""

import copy
import gc

import kernelc
import numpy as np
import pytest


@pytest.mark.parametrize("dtype, shape, channels", [("f4", (5,), 1), ("f2", (3, 2), 2), ("i2", (2, 3, 5, 4), 4)])
def test_a_texture_is_a_copy(on, dtype, shape, channels):
    values = np.arange(np.prod(shape)).reshape(shape)
    array, out = on.put(values, dtype), on.zeros(shape, dtype)
    texture = kernelc.Texture(array, channels=channels)
    array += 1
    assert (texture.shape, texture.dtype, texture.channels, texture.device) == (shape, dtype, channels, on.device)
    texture.copy_to(out)
    assert on.get(out) == values.tolist()
    texture.copy_from(array)
    host = np.zeros(shape, dtype)
    texture.copy_to(host)
    assert np.array_equal(host, values + 1)


def test_copies_take_any_strides(on):
    values = np.arange(60).reshape(6, 10)
    texture, host = kernelc.Texture(on.put(values, "u1").T[1::3, ::2]), np.zeros((3, 3), "u1")
    texture.copy_to(host[::-1, ::-1])
    assert np.array_equal(host[::-1, ::-1], values.T[1::3, ::2])
    texture.copy_from(np.broadcast_to(np.uint8(7), (3, 3)))
    texture.copy_to(host)
    assert (host == 7).all()


def test_zero_and_copy_take_textures(on):
    first, second = kernelc.Texture(on.put([1, 2], "i4")), kernelc.Texture(on.zeros(2, "i4"))
    out = on.zeros((2, 2), "i4")
    kernelc.copy(second, first)
    kernelc.zero(first)
    kernelc.copy(out[0], first)
    kernelc.copy(out[1], second)
    assert on.get(out) == [[0, 0], [1, 2]]


def test_a_shallow_copy_keeps_the_texels_alive(m):
    twin, out = copy.copy(kernelc.Texture(np.ones(1 << 15, "f4"))), np.zeros(1 << 15, "f4")
    gc.collect()
    kernelc.Texture(np.zeros(1 << 15, "f4"))
    twin.copy_to(out)
    assert out.all()


@pytest.mark.parametrize(
    "array, channels, message",
    [
        (np.zeros(3), 1, "'array' of shape .* is f64"),
        (np.zeros(3, "?"), 1, "is bool"),
        (np.zeros((), "f4"), 1, "'rank' is 0"),
        (np.zeros(4, "f4"), 4, "'rank' is 0"),
        (np.zeros((2, 2, 2, 2), "f4"), 1, "'rank' is 4"),
        (np.zeros((2, 0), "f4"), 1, "extent 0 on axis 1"),
        (np.zeros(32769, "u1"), 1, "from 1 to 32768"),
        (np.zeros((2, 3), "f4"), 3, "'channels' is 3"),
        (np.zeros((2, 3), "f4"), 2, "its last axis must be the 2 channels"),
        ([1.0], 1, "'array' must be a NumPy, CuPy or PyTorch array"),
    ],
)
def test_what_cannot_be_a_texture(m, array, channels, message):
    with pytest.raises(kernelc.Error, match=message):
        kernelc.Texture(array, channels)


def test_wrong_copies_are_refused(g):
    texture = kernelc.Texture(np.zeros(3, "f4"))
    with pytest.raises(kernelc.Error, match="'destination' is read-only"):
        texture.copy_to(np.broadcast_to(np.float32(0), 3))
    with pytest.raises(kernelc.Error, match="'source' has extent 4"):
        texture.copy_from(np.zeros(4, "f4"))
    with pytest.raises(kernelc.Error, match="'x' must be a NumPy, CuPy or PyTorch array, not Texture"):
        g.square(texture)
    with pytest.raises(kernelc.Error, match="'device' must be a GPU"):
        kernelc.Texture.from_cuda(1, "cpu")


def test_a_custom_step_takes_textures(on):
    x, y, scratch = on.put([1, 2], "f2"), on.zeros(2, "f2"), on.zeros(2, "f2")

    def forward():
        texture.copy_to(scratch)
        texture.copy_from(3 * scratch)

    def backward(_, outputs):
        outputs[0] *= 3

    with kernelc.Tape() as tape:
        texture = kernelc.Texture(x)
        tape.custom(forward, backward, inputs=[texture], outputs=[texture])
        texture.copy_to(y)
    dx = on.zeros(2, "f4")
    tape.backward([(y, on.put([1, 10], "f4")), (x, dx)])
    assert on.get(y) == [3, 6] and on.get(dx) == [3, 30]


def test_wrapping_a_cuda_array(on):
    if on.library.__name__ != "cupy":
        pytest.skip("only CuPy makes CUDA arrays")
    from cupy.cuda import runtime, texture

    cuda_array = texture.CUDAarray(
        texture.ChannelFormatDescriptor(16, 16, 0, 0, runtime.cudaChannelFormatKindSigned), 3, 2
    )
    values, out = np.arange(12).reshape(2, 3, 2), on.zeros((2, 3, 2), "i2")
    cuda_array.copy_from(on.put(values.reshape(2, 6), "i2"))
    wrapped = kernelc.Texture.from_cuda(cuda_array)
    del cuda_array
    wrapped.copy_to(out)
    assert wrapped.channels == 2 and on.get(out) == values.tolist()
