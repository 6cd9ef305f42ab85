"""The texture rows, on either device: a volume is turned about its z axis, from a texture to a surface."""

from dataclasses import dataclass
from functools import partial

import kernelc
import numpy as np
from harness import describe_size, interleave, judge
from report import Row, Target
from workloads import POISON, distance_to

COSINE, SINE = 0.8, 0.6


@dataclass(frozen=True)
class TextureBenchmark:
    name: str  # The kernel's, with hyphens.
    side: int
    tolerance: float
    peer: type | None = None
    target: Target | None = None


def _turned(xp, volume):
    """Each sample lies in the middle of a slice, so it has four texels."""
    n = len(volume)
    y, x = np.mgrid[:n, :n] + 0.5 - n / 2
    u, v = COSINE * x - SINE * y + (n - 1) / 2, SINE * x + COSINE * y + (n - 1) / 2
    result = xp.zeros_like(volume)
    for row in np.floor(v), np.floor(v) + 1:
        for column in np.floor(u), np.floor(u) + 1:
            weight = (1 - abs(v - row)) * (1 - abs(u - column))
            index = row.clip(0, n - 1) * n + column.clip(0, n - 1)
            result += volume.reshape(n, -1).take(xp.asarray(index.astype("i8")), axis=1) * xp.asarray(
                weight.astype("f4")
            )
    return result


def _row(device, benchmark):
    shape, kernel = (benchmark.side,) * 3, benchmark.name.replace("-", "_")
    volume, out = device.normal(*shape), device.xp.empty(shape, "f4")
    distance = distance_to(_turned(device.xp, volume))
    source, runs = kernelc.Texture(volume), {}

    def admit(contender, run, result):
        run()
        result.copy_to(out)
        kernelc.sync()
        judge(contender, distance(out), benchmark.tolerance)
        runs[contender] = run

    for contender, kernels in ("checked", device.kernels), ("unchecked", device.unchecked_kernels):
        out[...] = POISON
        surface = kernelc.Texture(out)
        admit(contender, partial(kernels[kernel], source, surface, COSINE, SINE), surface)
    if benchmark.peer:
        peer = benchmark.peer(device, volume, COSINE, SINE)
        admit("peer", peer.run, peer)

    timers = {contender: partial(device.time_ms, run) for contender, run in runs.items()}
    ms = interleave(timers, device.summarize, device.seconds_for_rounds)
    kernelc.sync()
    gb_per_s = 2 * volume.nbytes / ms["checked"] / 1e6
    return Row(describe_size(shape), "ms", ms["checked"], benchmark.target, ms.get("peer"), ms["unchecked"], gb_per_s)


def rows(device, benchmarks):
    return {each.name: partial(_row, device, each) for each in benchmarks}
