"""How each kernel of everyday.cu is launched on the arguments of its row."""

from functools import partial

from peers.cuda import launcher, multiprocessors

_launcher = partial(launcher, "everyday")


def convolve(_, image, weights, result):
    height, width = image.shape
    return _launcher("convolve", (width // 512, height // 16), (128,), image, weights, result, height, width // 4)


def histogram(_, samples, counts):
    return _launcher("histogram", (2 * multiprocessors(),), (1024,), samples, counts, len(samples) // 16)


def spmv(_, *arrays):
    return _launcher("spmv", (len(arrays[-1]) // 32,), (256,), *arrays)


def deposit(_, position, mass, grid):
    return _launcher("deposit", (len(mass) // 128,), (256,), position, mass, grid, len(grid))


def deposit_grad(_, position, mass, grid, *buffers):
    return _launcher("deposit_grad", (len(mass) // 256,), (256,), position, mass, *buffers, len(grid))


def layer_norm(_, x, *others):
    return _launcher("layer_norm", (len(x) // 4,), (128,), x, *others)


def layer_norm_grad(_, x, gain, bias, out, *buffers):
    return _launcher("layer_norm_grad", (4 * multiprocessors(),), (256,), x, gain, *buffers, len(x))


def transpose(_, a, out):
    height, width = a.shape
    return _launcher("transpose", (width // 64, height // 64), (64, 4), a, out, height, width)
