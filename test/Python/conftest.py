"""Compiles the modules that the loader's tests use, with the compiler that KERNELC names.

Where KERNELC_MODULES names a folder, loader.kc's module is taken from there, and tests of it need no compiler.
"""

import os
import subprocess
from pathlib import Path

import kernelc
import pytest

SOURCE = Path(__file__).with_name("loader.kc")


@pytest.fixture(scope="session")
def compiler():
    return Path(os.environ.get("KERNELC", "build/bin/kernelc")).resolve()


@pytest.fixture(scope="session")
def build(compiler):
    def build(source, folder, *flags):
        subprocess.run([compiler, source, "--shared", "-o", folder, "--cpu-arch", "x86-64-v2", *flags], check=True)
        return folder / f"lib{source.stem}.so"

    return build


@pytest.fixture(scope="session")
def library(build, tmp_path_factory):
    if precompiled := os.environ.get("KERNELC_MODULES"):
        return Path(precompiled, "libloader.so").resolve()
    return build(SOURCE, tmp_path_factory.mktemp("loader"))


@pytest.fixture
def m(library):
    yield kernelc.load(library)
    kernelc.sync()
