"""The rows about the compiler and the runtime themselves."""

import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from harness import Unavailable, interleave, wall_ms
from report import Row, Target


class CompilerSuite:
    title = "Compiler: best time"

    def __init__(self, built):
        self.built = built
        self.compiler = Path(os.environ.get("KERNELC", "build/bin/kernelc"))
        if not self.compiler.exists():
            raise Unavailable(f"there is no {self.compiler}; set KERNELC")

    def rows(self):
        return {"compile-with-grad": self.compile_time_row, "runtime-size": self.runtime_size_row}

    def compile_time_row(self):
        source = Path(__file__).parent / "kernels" / "saxpy.kc"
        with tempfile.TemporaryDirectory() as folder:
            run = partial(subprocess.run, [self.compiler, source, "-o", folder], check=True)
            ms = interleave({"compile": partial(wall_ms, run)}, min)
            targets = "cpu, cuda" if Path(folder, "saxpy.fatbin").exists() else "cpu"
        return Row(targets, "s", ms["compile"] / 1e3, Target(2, 0.5))

    def runtime_size_row(self):
        with tempfile.TemporaryDirectory() as folder:
            stripped = Path(folder, "stripped.so")
            subprocess.run(["strip", "-o", stripped, self.built / "checked" / "libkernelc_rt.so"], check=True)
            return Row("stripped .so", "kB", stripped.stat().st_size / 1e3, Target(200, 100))
