"""The rows about the compiler and the runtime themselves."""

import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import HAS_WARP, Unavailable, interleave
from report import Row, Target

HERE = Path(__file__).parent
SAXPY, SEVEN = HERE / "kernels" / "saxpy.kc", HERE / "compile" / "seven.kc"
# On a shared host, the best of a few rounds is far from either contender's best.
SECONDS_AGAINST_WARP = 60


@dataclass
class Compilation:
    seconds: float
    peak_bytes: int
    has_cuda: bool


def _copies(source, count):
    """Each copy has its own names and float constants."""
    return "".join(
        re.sub(r"\b(\d+\.\d+)", rf"\g<1>{k}", re.sub(r"\bkernel (\w+)", rf"kernel \1_{k}", source))
        for k in range(count)
    )


def _warp_seconds():
    """Without the time that Python and Warp take to start."""
    script = HERE / "peers" / "warp_kernels.py"
    return float(subprocess.run([sys.executable, script], check=True, stdout=subprocess.PIPE).stdout.split()[-1])


class CompilerSuite:
    def __init__(self, built):
        self.built = built
        self.compiler = Path(os.environ.get("KERNELC", "build/bin/kernelc"))
        if not self.compiler.exists():
            raise Unavailable(f"there is no {self.compiler}; set KERNELC")
        self.has_cuda = self.compile("kernel nothing() {}").has_cuda
        self.title = "Compiler: best time; the peer is " + (
            "Warp" if HAS_WARP else "SKIPPED, since Warp is not installed"
        )
        if not self.has_cuda:
            self.title = "Compiler: best time; compile-seven is SKIPPED, since there is no CUDA Toolkit"

    def rows(self):
        return {
            "compile-with-grad": self.saxpy_row,
            **({"compile-seven": self.seven_row} if self.has_cuda else {}),
            "compile-10x": self.growth_row,
            "compile-10x-memory": self.memory_row,
            "runtime-size": self.runtime_size_row,
        }

    def compile(self, source, *flags):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "module.kc").write_text(source)
            command = [self.compiler, f"{folder}/module.kc", "-o", folder, *flags]
            start = time.perf_counter()
            _, status, usage = os.wait4(os.posix_spawn(self.compiler, command, os.environ), 0)
            seconds = time.perf_counter() - start
            if status:
                raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
            return Compilation(seconds, 1024 * usage.ru_maxrss, Path(folder, "module.fatbin").exists())

    def compile_copies(self, count):
        return self.compile(_copies(SEVEN.read_text(), count))

    def seconds_for(self, path, *flags):
        return self.compile(path.read_text(), *flags).seconds

    def saxpy_row(self):
        seconds = interleave({"ours": partial(self.seconds_for, SAXPY)}, min)
        return Row("cpu, cuda" if self.has_cuda else "cpu", "s", seconds["ours"], Target(2, 0.5))

    def seven_row(self):
        ours = partial(self.seconds_for, SEVEN, "--target", "cuda", "--cuda-arch", "sm_90")
        timers = {"ours": ours} | ({"peer": _warp_seconds} if HAS_WARP else {})
        seconds = interleave(timers, min, SECONDS_AGAINST_WARP)
        return Row("sm_90", "s", seconds["ours"], Target(1, 0.3, on_ratio=True), seconds.get("peer"))

    def growth_row(self):
        timers = {count: lambda count=count: self.compile_copies(count).seconds for count in (1, 10)}
        seconds = interleave(timers, min)
        return Row("70 kernels over 7", "x", seconds[10] / seconds[1], Target(11))

    def memory_row(self):
        """Of the largest process."""
        return Row("70 kernels", "GB", self.compile_copies(10).peak_bytes / 1e9, Target(2))

    def runtime_size_row(self):
        with tempfile.TemporaryDirectory() as folder:
            stripped = Path(folder, "stripped.so")
            subprocess.run(["strip", "-o", stripped, self.built / "checked" / "libkernelc_rt.so"], check=True)
            return Row("stripped .so", "kB", stripped.stat().st_size / 1e3, Target(200, 100))
