"""A folder in which a test works as a user would: it writes files, and runs kernelc and C compilers on them."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]


class Project:
    root = ROOT
    compiler = Path(os.environ.get("KERNELC", ROOT / "build/bin/kernelc")).resolve()
    build_folder = compiler.parents[1]
    runtime_include = ROOT / "runtime/include"
    runtime_archive = build_folder / "lib/libkernelc_rt.a"

    def __init__(self, folder):
        self.folder = folder
        self.write("count.kc", "kernel up(tally: mut i32[n]) for i in n { tally[i] = i + 1; }\n")

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def run(self, *command, status=0):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=300)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def kernelc(self, *arguments, status=0):
        return self.run(self.compiler, *arguments, status=status)

    def cc(self, *arguments, language="c"):
        """Compiles strictly, with the headers in out/ and the runtime's on the include path."""
        compiler = {"c": ("cc", "-std=c99"), "gnu": ("cc",), "c++": ("c++", "-x", "c++", "-std=c++11")}[language]
        flags = "-pedantic", "-Wall", "-Wextra", "-Werror", "-I", "out", "-I", self.runtime_include
        return self.run(*compiler, *flags, *arguments)

    def contents(self, folder="."):
        """Everything under the folder: a file's bytes, or None for a folder."""
        top = self.folder / folder
        return {str(path.relative_to(top)): path.read_bytes() if path.is_file() else None for path in top.rglob("*")}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


class Runner:
    """Calling it runs the kernel `k` of a source with `kernelc run`, on a GPU if there is one."""

    def __init__(self, project):
        self.project = project

    def __call__(self, source, *arguments, status=0):
        self.project.write("case.kc", source)
        return self.project.kernelc("run", "case.kc", "k", *arguments, "--cpu-arch", "x86-64-v2", status=status)

    def load(self, name):
        return np.load(self.project.folder / name)


@pytest.fixture
def run(project):
    return Runner(project)


@pytest.fixture(scope="session")
def has_cuda(tmp_path_factory):
    probe = Project(tmp_path_factory.mktemp("probe"))
    probe.kernelc("count.kc")
    return "count.fatbin" in probe.contents()


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """An installation of the build, moved afterwards to a folder with a space in its name."""
    scratch = Project(tmp_path_factory.mktemp("installed"))
    scratch.run("cmake", "--install", Project.build_folder, "--prefix", "first")
    return (scratch.folder / "first").rename(scratch.folder / "moved prefix")
