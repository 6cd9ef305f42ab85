"""The CPU rows. The peer is ISPC with the widest target that the processor has, or OpenBLAS for a product."""

import ctypes
import os
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from statistics import harmonic_mean
from unittest.mock import patch

import everyday
import gradients
import maps
import numpy as np
import textures
import workloads
from harness import HAS_WARP, Benchmark, DeviceSuite, check, interleave, wall_ms
from peers import warp_cpu
from peers.maps import AbseilMap
from peers.textures import PlainC
from report import Row, Target
from worker import new_process

SCALING_BODIES = 16384
SECONDS_FOR_SCALING = 4


def _pointers(*arrays):
    return [ctypes.c_void_p(array.ctypes.data) for array in arrays]


def _ispc_saxpy(peers, a, *arrays):
    return peers and partial(peers.saxpy, ctypes.c_float(a), *_pointers(*arrays), len(arrays[0]))


def _ispc(name):
    """For a function that takes its arrays, then their first extent."""
    return lambda peers, *arrays: peers and partial(peers[name], *_pointers(*arrays), len(arrays[0]))


def _openblas_matmul(_, a, b, c):
    return partial(np.matmul, a, b, out=c)


_over_peer = partial(Target, on_ratio=True)

BENCHMARKS = [
    Benchmark("saxpy", workloads.saxpy, (1 << 24,), _ispc_saxpy, _over_peer(1.1, 0.9)),
    Benchmark("stencil", workloads.stencil, (256, 256, 256), _ispc("stencil"), _over_peer(1.1, 0.7)),
    Benchmark("nbody", workloads.nbody, (4096,), _ispc("nbody"), _over_peer(1.2, 0.8)),
    Benchmark("mandelbrot", workloads.mandelbrot, (1024, 1024), _ispc("mandelbrot"), _over_peer(1.15, 0.7)),
    Benchmark("loss", workloads.loss, (1 << 24,)),
    Benchmark("ragged", workloads.ragged, (2048, 2048)),
    Benchmark("blend-odd", workloads.blend, (4001, 4111)),
    Benchmark("stencil-odd", workloads.stencil, (250, 263, 253)),
    Benchmark("stencil-small", workloads.stencil, (48, 48, 48), _ispc("stencil"), _over_peer(1.1)),
    Benchmark("stencil-cached", workloads.stencil, (96, 96, 96), _ispc("stencil"), _over_peer(1.1)),
    Benchmark("stencil-ranges", workloads.relax, (160, 320, 320)),
    Benchmark("stencil-periodic", workloads.torus, (256, 256, 256), _ispc("torus"), _over_peer(1.1)),
    Benchmark("stencil-small-periodic", workloads.torus, (48, 48, 48), _ispc("torus"), _over_peer(1.1)),
    Benchmark("stencil-return", workloads.sharpen, (3500, 4800)),
    Benchmark("vec3-in-place", workloads.advance, (5_000_000,)),
    Benchmark("u8-brighten", workloads.brighten, (4000, 5000)),
    Benchmark("row-sums", workloads.row_sums, (8000, 2000)),
    Benchmark("convolve", everyday.convolve, (2048, 2048)),
    Benchmark("histogram", everyday.histogram, (1 << 24,)),
    Benchmark("spmv", everyday.spmv, (262144,)),
    Benchmark("deposit", everyday.deposit, (1 << 20, 64)),
    Benchmark("layer-norm", everyday.layer_norm, (8192,)),
    Benchmark("transpose", everyday.transpose, (2048, 4096)),
]
WARP_GRID_RANKS = {"saxpy": 1, "stencil": 3, "nbody": 1, "mandelbrot": 2}
BESIDE_WARP = [
    replace(each, name=f"{each.name}-warp", peer=partial(warp_cpu.launcher, each.name, rank), target=None)
    for each in BENCHMARKS
    if HAS_WARP and (rank := WARP_GRID_RANKS.get(each.name))
]
MATMUL = Benchmark("matmul-f32", workloads.matmul_f32, (1024,) * 3, _openblas_matmul, Target(2, 1.1, on_ratio=True))
_over_forward = Target(5, 3, on_ratio=True)
GRADIENTS = [
    Benchmark("saxpy-grad", gradients.saxpy, (1 << 24,), target=_over_forward),
    Benchmark("stencil-grad", gradients.stencil, (256, 256, 256), target=_over_forward),
    Benchmark("stencil-cached-grad", gradients.stencil, (96, 96, 96), target=Target(5, on_ratio=True)),
    Benchmark("stencil-small-grad", gradients.stencil, (48, 48, 48), target=Target(5, on_ratio=True)),
    Benchmark("nbody-grad", gradients.nbody, (4096,), target=_over_forward),
    Benchmark("matmul-f32-grad", gradients.matmul_f32, (1024,) * 3, target=Target(5, on_ratio=True)),
    Benchmark("deposit-grad", everyday.deposit_grad, (1 << 20, 64), target=Target(5, on_ratio=True)),
    Benchmark("layer-norm-grad", everyday.layer_norm_grad, (8192,), target=Target(5, on_ratio=True)),
]
LONG_LOOPS = [
    Benchmark("loop-1e3-grad", gradients.logistic, (64_000, 1000)),
    Benchmark("loop-1e6-grad", gradients.logistic, (64, 1_000_000)),
]
TEXTURES = [textures.TextureBenchmark("resample", 256, 1e-4, PlainC)]
MAPS = [maps.MapBenchmark("map", 32, 1 << 22, 0.5, (_over_peer(1.3, 0.7),) * 3)]
SPEED_UP_TARGETS = {2: Target(1.8, at_least=True), 16: Target(12, at_least=True)}


class CpuSuite(DeviceSuite):
    xp = np
    summarize = staticmethod(min)
    time_ms = staticmethod(wall_ms)

    def __init__(self, built, threads=1):
        os.environ["KERNELC_THREADS"] = str(threads)
        super().__init__(built)
        self.random = np.random.default_rng(0)
        library = built / "ispc_peers.so"
        self.peers = ctypes.CDLL(library) if library.exists() else None
        peer = f"ISPC with {self.peers.lanes()} lanes" if self.peers else "SKIPPED, since ISPC was not found"
        others = "that of a product is OpenBLAS, that of a map Abseil, and that of a gradient its forward pass"
        self.title = f"CPU: one thread, best time; the peer is {peer}; {others}"
        self.title += "; resample is beside a plain C loop"

    def rows(self):
        cores = len(os.sched_getaffinity(0))
        scaling = {f"nbody-{n}-cores": partial(self.speed_up_row, n) for n in sorted({2, cores}) if 1 < n <= cores}
        backward = self.rows_of(GRADIENTS + LONG_LOOPS, self.measure_gradient)
        if cores > 1:
            backward |= {f"{each.name}-2": partial(self.two_thread_row, each) for each in GRADIENTS}
        launch = partial(self.launch_row, "cpu", Target(1))
        forward = self.rows_of(BENCHMARKS + BESIDE_WARP, self.measure) | self.rows_of([MATMUL], self.openblas_row)
        forward |= maps.rows(self, MAPS) | textures.rows(self, TEXTURES)
        return forward | backward | scaling | {"launch": launch}

    def time_once_ms(self, run, prepare):
        prepare()
        return wall_ms(run)

    def map_peer(self, count, size):
        library = self.built / "abseil_map.so"
        return AbseilMap(library, count) if library.exists() else None

    def normal(self, *shape):
        return self.random.standard_normal(shape, dtype=np.float32)

    def to_host(self, array):
        return array

    def address(self, array):
        return array.ctypes.data

    def openblas_row(self, benchmark):
        """OpenBLAS reads its settings as NumPy loads it. It gets one thread, and chooses its own kernels."""
        settings = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
        with patch.dict(os.environ, settings, clear=True, OPENBLAS_NUM_THREADS="1"), new_process() as process:
            return process.submit(_measure_beside_numpy, self.built, benchmark).result()

    def two_thread_row(self, benchmark):
        with new_process() as process:
            return process.submit(_measure_gradient, self.built, 2, benchmark).result()

    def speed_up_row(self, threads):
        """A process reads KERNELC_THREADS once, so each count gets its own.

        The peer is the work that as many separate processes get done at once. It shows whether the cores are real.
        """
        with ExitStack() as stack:
            shared, *separate = (stack.enter_context(new_process()) for _ in range(1 + threads))

            def side_by_side(processes):
                return harmonic_mean(
                    job.result() for job in [each.submit(_time_nbody, self.built, 1) for each in processes]
                )

            timers = {
                "separate": partial(side_by_side, separate),
                "alone": partial(side_by_side, separate[:1]),
                "shared": lambda: shared.submit(_time_nbody, self.built, threads).result(),
            }
            for start_up in timers.values():
                start_up()
            ms = interleave(timers, min, SECONDS_FOR_SCALING)
        speed_up, of_processes = ms["alone"] / ms["shared"], threads * ms["alone"] / ms["separate"]
        return Row(str(SCALING_BODIES), "x", speed_up, SPEED_UP_TARGETS.get(threads), of_processes)


def _measure_beside_numpy(built, benchmark):
    return CpuSuite(built).measure(benchmark)


def _measure_gradient(built, threads, benchmark):
    return CpuSuite(built, threads).measure_gradient(benchmark)


@cache
def _prepare_nbody(built, threads):
    suite = CpuSuite(built, threads)
    case = workloads.nbody(suite, SCALING_BODIES)
    run = partial(suite.kernels[case.kernel], *case.arguments)
    check(case, f"{threads}-thread", run)
    return run


def _time_nbody(built, threads):
    return wall_ms(_prepare_nbody(built, threads))
