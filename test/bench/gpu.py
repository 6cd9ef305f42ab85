"""The GPU rows. The peers are hand-written CUDA, which CuPy compiles, Triton, cuBLAS and a bare cuLaunchKernel."""

import statistics
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import everyday
import gradients
import kernelc
import maps
import numpy as np
import textures
import workloads
from harness import Benchmark, DeviceSuite, Unavailable
from maps import MapBenchmark
from peers import cuda
from peers import everyday as by_hand
from peers.maps import Floor
from peers.textures import HandWrittenCuda
from report import Target

try:
    import cupy
except ImportError:
    cupy = None

TARGET_GPU = "H100 80GB HBM3"  # Targets in milliseconds mean nothing on another.
LAUNCHES_PER_TIMING = 5
LONG_LAUNCH_MS = 5  # Queueing is nothing beside it, so one launch is enough.
HAS_TORCH = bool(find_spec("torch"))
HAS_TRITON = HAS_TORCH and bool(find_spec("triton"))


def _launcher(peers, name, grid, block, *arguments):
    return partial(peers.get_function(name), grid, block, arguments)


def _hand_saxpy(peers, a, x, y, out):
    return _launcher(peers, "saxpy", (len(x) // 1024,), (256,), np.float32(a), x, y, out, np.int32(len(x) // 4))


def _hand_loss(peers, x, t, total):
    blocks = 16 * cuda.multiprocessors()
    return _launcher(peers, "loss", (blocks,), (256,), x, t, total, np.int32(len(x) // 4))


def _hand_stencil(peers, u, out):
    n = len(u)
    return _launcher(peers, "stencil", (n // 128, n // 8, n), (32, 8), u, out, np.int32(n))


def _hand_narrow_stencil(peers, u, out):
    d, h, w = u.shape
    grid = (w * u.itemsize // (16 * 32), h // 8, d)
    return _launcher(peers, f"stencil_{u.dtype.name}", grid, (32, 8), u, out, *map(np.int32, u.shape))


def _hand_odd_stencil(peers, u, out):
    d, h, w = u.shape
    grid = (-(-w // 64), -(-h // 4), d // 8)
    return _launcher(peers, "stencil_float16_odd", grid, (64, 4), u, out, *map(np.int32, u.shape))


def _hand_nbody(peers, p, m, f):
    return _launcher(peers, "nbody", (len(p) // 256,), (256,), p, m, f, np.int32(len(p)))


def _hand_ragged(peers, *arrays):
    height, width, _ = arrays[-1].shape
    return _launcher(peers, "ragged", (width // 256, height), (256,), *arrays, np.int32(width))


def _hand_tree_solve(peers, diag, rhs, lower, parent, out):
    return _launcher(
        peers, "tree_solve", (len(out) // 8,), (256,), diag, rhs, lower, parent, np.int32(len(parent)), out
    )


def _triton_softmax(_, x, out):
    from peers.triton_kernels import softmax

    rows, width = x.shape
    return partial(softmax[(rows,)], GpuSuite.to_torch(x), GpuSuite.to_torch(out), width, num_warps=8)


def _cublas_matmul(_, a, b, c):
    import torch

    return partial(torch.matmul, a, b, out=c)


def _cublas_linear(peers, a, weights, c):
    return _cublas_matmul(peers, a, weights.T, c)


def _cublas_running(_, a, b, c):
    return partial(c.addmm_, a, b, beta=0.5)


def _cublas_biased(_, a, b, bias, c):
    import torch

    return partial(torch.addmm, bias, a, b, out=c)


def _cublas_added(_, a, b, sums):
    import torch

    return partial(torch.addmm, sums, a, b, torch.float32, out=sums)


def _cublas_addmm(peers, slices, a, b, sums):
    return _cublas_added(peers, a, b, sums)


def _cublas_matmul_grad(_, a, b, c, *buffers):
    """In f32, which keeps the seed's digits as kernelc does. Widening the operands is not timed."""
    a, b, (da, db, dc) = a.float(), b.float(), map(GpuSuite.to_torch, buffers)
    return lambda: (da.addmm_(dc, b.T), db.addmm_(a.T, dc), dc.zero_())


def _triton_matmul(_, a, b, c):
    from peers.triton_kernels import matmul

    (m, k), n = a.shape, b.shape[1]
    return partial(matmul[lambda tiling: (m // tiling["rows"], n // tiling["columns"])], a, b, c, m, n, k)


def _triton_attention(_, q, k, v, out):
    from peers.triton_kernels import attention

    heads, length, depth = q.shape
    return partial(attention[(length // 128, heads)], q, k, v, out, length, depth, 128, 64, num_warps=8, num_stages=3)


def _torch_attention(_, q, k, v, out):
    """PyTorch returns a new tensor. Only the first, which is checked and not timed, is copied to `out`."""
    from torch.nn.functional import scaled_dot_product_attention

    unfilled = [out]

    def run():
        result = scaled_dot_product_attention(q[None], k[None], v[None])
        if unfilled:
            unfilled.pop().copy_(result[0])

    return run


def _hand_saxpy_grad(peers, a, x, y, out, *buffers):
    return _launcher(peers, "saxpy_grad", (len(x) // 1024,), (256,), np.float32(a), *buffers, np.int32(len(x) // 4))


def _hand_stencil_grad(peers, u, out, du, dout):
    n = len(u)
    gather = _launcher(peers, "stencil_grad", (n // 128, n // 8, n), (32, 8), du, dout, np.int32(n))
    return lambda: (gather(), dout.fill(0))


def _hand_nbody_grad(peers, p, m, f, *buffers):
    return _launcher(peers, "nbody_grad", (len(p) // 256,), (256,), p, m, *buffers, np.int32(len(p)))


_half_stencil = partial(workloads.narrow_stencil, kernel="diffuse", dtype="f2")
_byte_stencil = partial(workloads.narrow_stencil, kernel="denoise", dtype="u1")

BENCHMARKS = [
    Benchmark("saxpy", workloads.saxpy, (1 << 27,), _hand_saxpy, Target(0.545, 0.527)),
    Benchmark("loss", workloads.loss, (1 << 27,), _hand_loss, Target(0.38, 0.350)),
    Benchmark("stencil", workloads.stencil, (512, 512, 512), _hand_stencil, Target(0.45, 0.365)),
    Benchmark("nbody", workloads.nbody, (65536,), _hand_nbody, Target(3.0, 2.2)),
    Benchmark("ragged", workloads.ragged, (8192, 8192), _hand_ragged, Target(0.75, 0.62)),
    Benchmark("blend-odd", workloads.blend, (12001, 11111)),
    Benchmark("stencil-odd", workloads.stencil, (500, 523, 509)),
    Benchmark("stencil-short", workloads.stencil, (1400, 1461, 65)),
    Benchmark("stencil-ranges", workloads.relax, (320, 640, 640)),
    Benchmark("stencil-return", workloads.sharpen, (10000, 13000)),
    Benchmark("stencil-periodic", workloads.torus, (512, 512, 512)),
    Benchmark("stencil-f16", _half_stencil, (1024, 512, 512), _hand_narrow_stencil),
    Benchmark("stencil-f16-odd", _half_stencil, (1000, 523, 509), _hand_odd_stencil),
    Benchmark("stencil-u8", _byte_stencil, (1024, 512, 1024), _hand_narrow_stencil),
    Benchmark("vec3-in-place", workloads.advance, (40_000_000,)),
    Benchmark("u8-brighten", workloads.brighten, (12000, 15000)),
    Benchmark("u8-to-f32", workloads.to_unit, (1 << 28,)),
    Benchmark("row-sums", workloads.row_sums, (60000, 4000)),
    Benchmark("column-sums", workloads.column_sums, (60000, 4001)),
    Benchmark("peak", workloads.peak, (1 << 28,)),
    Benchmark("tree-solve-long", partial(workloads.tree_solve, kernel="long_tree"), (1 << 17, 512, 7)),
    Benchmark("tree-solve-short", partial(workloads.tree_solve, kernel="short_tree"), (9_587_000, 7, 7)),
    Benchmark("softmax-odd", partial(workloads.softmax, kernel="class_odds"), (134_000, 1000)),
    Benchmark("softmax-short", partial(workloads.softmax, kernel="digit_odds"), (13_400_000, 10)),
    Benchmark("softmax-heads", partial(workloads.softmax, kernel="head_odds"), (532_000, 12, 21)),
    Benchmark("convolve-rgb", workloads.soften, (8000, 12000)),
    Benchmark("convolve-odd", everyday.convolve, (16381, 16383)),
    Benchmark("transpose-odd", everyday.transpose, (11513, 11519)),
    Benchmark("tree-solve", workloads.tree_solve, (1 << 19, 128, 7), _hand_tree_solve, Target(0.58, 0.40)),
    Benchmark(
        "softmax", workloads.softmax, (32768, 4096), _triton_softmax if HAS_TRITON else None, Target(0.375, 0.357)
    ),
]
TEXTURES = [
    textures.TextureBenchmark("resample", 512, 1e-2, HandWrittenCuda, Target(0.67, 0.50)),
    textures.TextureBenchmark("resample-precise", 512, 2e-4),
]
TORCH_BENCHMARKS = [
    Benchmark("matmul-bf16", workloads.matmul_bf16, (4096, 4096, 4096), _cublas_matmul, Target(0.215, 0.170)),
    Benchmark("matmul-ragged", workloads.matmul_bf16, (4000, 4040, 4008), _cublas_matmul),
    Benchmark("matmul-small-tiles", workloads.linear_layer, (4096, 4096, 4096), _cublas_linear),
    Benchmark("matmul-one-wave", workloads.matmul_bf16, (4096, 768, 3072), _cublas_matmul),
    Benchmark("matmul-last-wave", workloads.matmul_bf16, (3072, 3072, 3072), _cublas_matmul),
    Benchmark("matmul-residual", workloads.running_product, (8192, 4096, 1024), _cublas_running),
    Benchmark("matmul-shallow", workloads.matmul_bf16, (8192, 8192, 512), _cublas_matmul),
    Benchmark("matmul-biased", workloads.biased_product, (8192, 8192, 256), _cublas_biased),
    Benchmark("matmul-thin", workloads.matmul_bf16, (16, 4096, 4096), _cublas_matmul),
    Benchmark("matmul-tall", workloads.matmul_bf16, (16384, 16, 1024), _cublas_matmul),
    Benchmark("matmul-brief", workloads.running_product, (2304, 2048, 512), _cublas_running),
    Benchmark("matmul-numbered", workloads.numbered_product, (3072, 3072, 3072), _cublas_added),
    Benchmark("matmul-few", workloads.matmul_bf16, (1024, 1024, 32768), _cublas_matmul),
    Benchmark("matmul-fewer", workloads.matmul_bf16, (512, 512, 16384), _cublas_matmul),
    Benchmark("matmul-in-order", workloads.matmul_bf16, (512, 512, 16384), _triton_matmul if HAS_TRITON else None),
    Benchmark("matmul-fastmath", workloads.loose_product, (512, 512, 16384), _cublas_matmul),
    Benchmark("matmul-sliced", workloads.sliced_product, (1024, 1024, 32768), _cublas_addmm),
    Benchmark("attention", workloads.attention, (32, 4096, 64), _triton_attention if HAS_TRITON else None),
    Benchmark("attention-torch", workloads.attention, (32, 4096, 64), _torch_attention),
]
GRADIENTS = [
    Benchmark("saxpy-grad", gradients.saxpy, (1 << 27,), _hand_saxpy_grad, Target(1.11, 1.083)),
    Benchmark("stencil-grad", gradients.stencil, (512, 512, 512), _hand_stencil_grad, Target(1.2, 0.68)),
    Benchmark("stencil-odd-grad", gradients.stencil, (500, 523, 509)),
    Benchmark("stencil-short-grad", gradients.stencil, (1400, 1461, 65)),
    Benchmark("stencil-periodic-grad", gradients.torus, (512, 512, 512)),
    Benchmark("periodic-short-grad", gradients.torus, (2808, 2808, 17)),
    Benchmark("transform-grad", gradients.transform, (1 << 24,)),
    Benchmark("nbody-grad", gradients.nbody, (65536,), _hand_nbody_grad, Target(28, 8)),
]
TORCH_GRADIENTS = [Benchmark("matmul-bf16-grad", gradients.dense_layer, (4096, 4096, 4096), _cublas_matmul_grad)]
_near_hand = partial(Benchmark, target=Target(1.25, on_ratio=True))
BENCHMARKS += [
    _near_hand("convolve", everyday.convolve, (16384, 16384), by_hand.convolve),
    _near_hand("histogram", everyday.histogram, (1 << 28,), by_hand.histogram),
    _near_hand("spmv", everyday.spmv, (1 << 22,), by_hand.spmv),
    _near_hand("deposit", everyday.deposit, (1 << 23, 128), by_hand.deposit),
    _near_hand("layer-norm", everyday.layer_norm, (131072,), by_hand.layer_norm),
    _near_hand("transpose", everyday.transpose, (8192, 16384), by_hand.transpose),
]
GRADIENTS += [
    _near_hand("deposit-grad", everyday.deposit_grad, (1 << 23, 128), by_hand.deposit_grad),
    _near_hand("layer-norm-grad", everyday.layer_norm_grad, (131072,), by_hand.layer_norm_grad),
]
# The limits lie near the times of cuCollections.
MAPS = [
    MapBenchmark("map", 32, 1 << 26, 0.5, (Target(6.4, 5.5), Target(2.85, 2.35), Target(2.85, 2.35))),
    MapBenchmark("map-90", 32, 1 << 26, 0.9, (Target(8.2, 6.2), Target(6.2, 3.2), Target(14, 4))),
    MapBenchmark("map-i64", 64, 1 << 26, 0.5, (Target(7.3, 6.2), Target(3.7, 2.8), Target(3.5, 2.6))),
]


class GpuSuite(DeviceSuite):
    xp = cupy
    summarize = staticmethod(statistics.median)
    seconds_for_rounds = 0.3

    def __init__(self, built):
        super().__init__(built)
        try:
            kernelc.load(built / "checked" / "libsaxpy.so").load("cuda:0")
        except kernelc.Error as error:
            raise Unavailable(str(error)) from None
        if cupy is None:
            raise Unavailable("CuPy is not installed")
        cupy.random.seed(0)
        self.peers = cuda.module("core")
        name = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
        self.has_targets = TARGET_GPU in name
        self.title = f"GPU: {name}, median by device events; the peer is hand-written CUDA, Triton or PyTorch"
        self.title += ", and that of a map one random access for each key"
        if not HAS_TORCH:
            self.title += "; matmul and attention are SKIPPED, since PyTorch is not installed"
        if not self.has_targets:
            self.title += f"; the kernels have targets only on an {TARGET_GPU}"

    def rows(self):
        launch = partial(self.launch_row, "cuda:0", Target(1.25, 1.05, on_ratio=True))
        benchmarks = BENCHMARKS + TORCH_BENCHMARKS if HAS_TORCH else BENCHMARKS
        forward = self.rows_of(self._on_this_gpu(benchmarks), self.measure)
        forward |= textures.rows(self, self._on_this_gpu(TEXTURES))
        forward |= maps.rows(self, MAPS, self.has_targets)
        backward = GRADIENTS + TORCH_GRADIENTS if HAS_TORCH else GRADIENTS
        return forward | self.rows_of(self._on_this_gpu(backward), self.measure_gradient) | {"launch": launch}

    def _on_this_gpu(self, benchmarks):
        return benchmarks if self.has_targets else [replace(each, target=None) for each in benchmarks]

    def map_peer(self, count, size):
        return Floor(cupy, workloads.scattered(self, count), size)

    def normal(self, *shape):
        return cupy.random.standard_normal(shape, dtype=np.float32)

    def to_host(self, array):
        return array.get()

    @staticmethod
    def to_torch(array):
        """Importing PyTorch takes seconds, so only the rows that need it do."""
        import torch

        return torch.from_dlpack(array)

    def address(self, array):
        return array.data.ptr

    def time_ms(self, run):
        """An untimed launch keeps the GPU busy while Python queues the timed ones."""
        start, stop = cupy.cuda.Event(), cupy.cuda.Event()
        for step in (start.record, run, stop.record, stop.synchronize):
            step()
        if (alone := cupy.cuda.get_elapsed_time(start, stop)) > LONG_LAUNCH_MS:
            return alone
        run()
        start.record()
        for _ in range(LAUNCHES_PER_TIMING):
            run()
        stop.record()
        stop.synchronize()
        return cupy.cuda.get_elapsed_time(start, stop) / LAUNCHES_PER_TIMING

    def time_once_ms(self, run, prepare):
        """Preparing twice, around an untimed launch, keeps the GPU busy while Python queues the timed one."""
        start, stop = cupy.cuda.Event(), cupy.cuda.Event()
        for step in (prepare, run, prepare, start.record, run, stop.record, stop.synchronize):
            step()
        return cupy.cuda.get_elapsed_time(start, stop)
