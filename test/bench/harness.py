"""Checks and times a kernel beside its peer and beside itself without checks."""

import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec

import kernelc
from report import Row, Target

FEWEST_ROUNDS, MOST_ROUNDS, SECONDS_FOR_ROUNDS = 3, 15, 1.5
HAS_WARP = bool(find_spec("warp"))


class Unavailable(Exception):
    """This host cannot run a suite."""


class WrongResult(Exception):
    pass


@dataclass(frozen=True)
class Benchmark:
    name: str
    workload: Callable  # (device, *size) -> Case
    size: tuple[int, ...]
    peer: Callable | None = None  # (peers, *the case's arguments) -> a function that launches once, or None
    target: Target | None = None


def load_kernels(folder):
    """The kernels of all modules in a folder, by name."""
    modules = [kernelc.load(path) for path in sorted(folder.glob("lib*.so")) if path.name != "libkernelc_rt.so"]
    if not modules:
        raise Unavailable(f"there are no modules in {folder}; `tools/dev bench` builds them")
    return {name: module[name] for module in modules for name in module}


def check(case, contender, run):
    case.output[...] = case.initial
    run()
    kernelc.sync()
    judge(contender, case.error(case.output), case.tolerance)


def _check_gradient(case, contender, run):
    case.reset()
    run()
    kernelc.sync()
    judge(contender, case.error(), case.tolerance)


def judge(contender, error, tolerance):
    if not error <= tolerance:
        raise WrongResult(f"the {contender} result is off by {error:.3g}, and the tolerance is {tolerance:g}")


def _forward(kernel, case):
    """With its arguments packed, which in Python would take as long as a small grid does."""
    return kernel._prepare_launch(None, case.arguments)


def _backward(kernel, case):
    """`vjp` would run the forward pass each time."""
    forward, backward = kernel._prepare_vjp(case.arguments, dict(case.buffers))
    forward()
    return backward


def interleave(timers, summarize, seconds=SECONDS_FOR_ROUNDS):
    """The timers take turns, so that a change in clock speed or load hits them alike."""
    times = {name: [] for name in timers}
    deadline = time.monotonic() + seconds
    for done in range(MOST_ROUNDS):
        if done >= FEWEST_ROUNDS and time.monotonic() > deadline:
            break
        for name, timer in timers.items():
            times[name].append(timer())
    return {name: summarize(values) for name, values in times.items()}


def wall_ms(run):
    start = time.perf_counter()
    run()
    return (time.perf_counter() - start) * 1e3


def describe_size(size):
    return "x".join(f"2^{n.bit_length() - 1}" if n >= 1 << 20 and n.bit_count() == 1 else str(n) for n in size)


class DeviceSuite:
    """A subclass gives `title`, `xp`, `normal`, `to_host`, `address`, `time_ms`, `time_once_ms` and `summarize`."""

    seconds_for_rounds = SECONDS_FOR_ROUNDS

    def __init__(self, built):
        self.built = built
        self.kernels = load_kernels(built / "checked")
        self.unchecked_kernels = load_kernels(built / "unchecked")
        self.peers = None

    def rows_of(self, benchmarks, measure):
        return {benchmark.name: partial(measure, benchmark) for benchmark in benchmarks}

    def measure(self, benchmark):
        case = benchmark.workload(self, *benchmark.size)
        runs = {
            "checked": _forward(self.kernels[case.kernel], case),
            "unchecked": _forward(self.unchecked_kernels[case.kernel], case),
        }
        if peer := benchmark.peer and benchmark.peer(self.peers, *case.arguments):
            runs["peer"] = peer
        for contender, run in runs.items():
            check(case, contender, run)
        return self._row(benchmark, case, {name: partial(self.time_ms, run) for name, run in runs.items()})

    def measure_gradient(self, benchmark):
        """Times the backward launch alone. Without a peer of its own, it is held against the forward pass."""
        case = benchmark.workload(self, *benchmark.size)
        runs = {
            "checked": _backward(self.kernels[case.kernel], case),
            "unchecked": _backward(self.unchecked_kernels[case.kernel], case),
        }
        if benchmark.peer:
            runs["peer"] = benchmark.peer(self.peers, *case.arguments, *case.buffers.values())
        for contender, run in runs.items():
            _check_gradient(case, contender, run)
        runs.setdefault("peer", _forward(self.kernels[case.kernel], case))
        timers = {name: partial(self.time_once_ms, run, case.refill) for name, run in runs.items()}
        return replace(self._row(benchmark, case, timers), is_own_peer=not benchmark.peer)

    def _row(self, benchmark, case, timers):
        ms = interleave(timers, self.summarize, self.seconds_for_rounds)
        kernelc.sync()
        return Row(
            describe_size(benchmark.size),
            "ms",
            ms["checked"],
            benchmark.target,
            peer=ms.get("peer"),
            unchecked=ms["unchecked"],
            gb_per_s=case.traffic and case.traffic / ms["checked"] / 1e6,
        )

    def launch_row(self, device_name, target):
        printed = subprocess.run([self.built / "launch_time", device_name], check=True, stdout=subprocess.PIPE).stdout
        ours, *bare = map(float, printed.split())
        return Row("1", "us", ours, target, *bare)
