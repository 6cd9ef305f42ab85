"""Compiles the modules that the loader's tests use, with the compiler that KERNELC names.

Where KERNELC_MODULES names a folder, the modules of the .kc files here are taken from there, and the tests that need
the compiler skip.
"""

import gc
import os
import subprocess
from functools import cache
from pathlib import Path

import kernelc
import numpy as np
import pytest


@pytest.fixture(scope="session")
def compiler():
    if "KERNELC_MODULES" in os.environ:
        pytest.skip("needs the compiler")
    return Path(os.environ.get("KERNELC", "build/bin/kernelc")).resolve()


@pytest.fixture(scope="session")
def build(compiler):
    def build(source, folder, *flags):
        subprocess.run([compiler, source, "--shared", "-o", folder, "--cpu-arch", "x86-64-v2", *flags], check=True)
        return folder / f"lib{source.stem}.so"

    return build


@pytest.fixture(scope="session")
def library_of(request, tmp_path_factory):
    @cache
    def library_of(name):
        if precompiled := os.environ.get("KERNELC_MODULES"):
            return Path(precompiled, f"lib{name}.so").resolve()
        return request.getfixturevalue("build")(Path(__file__).with_name(f"{name}.kc"), tmp_path_factory.mktemp(name))

    return library_of


@pytest.fixture(scope="session")
def library(library_of):
    return library_of("loader")


@pytest.fixture(scope="session")
def gradients_library(library_of):
    return library_of("gradients")


@pytest.fixture(scope="session")
def maps(library_of):
    return kernelc.load(library_of("maps"))


@pytest.fixture
def m(library):
    yield kernelc.load(library)
    kernelc.sync()


@pytest.fixture
def g(gradients_library):
    yield kernelc.load(gradients_library)
    kernelc.sync()


@pytest.fixture
def gpu(m):
    # An earlier test's graph must not be freed in the middle of this one's capture, which that would end.
    gc.collect()
    try:
        m.load("cuda:0")
    except kernelc.Error as error:
        pytest.skip(str(error))


@pytest.fixture
def cupy(gpu):
    return pytest.importorskip("cupy")


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


class ArrayLibrary:
    """Makes one library's arrays on one device, of f64 unless told otherwise."""

    def __init__(self, name, device):
        self.device = device
        self.library = pytest.importorskip(name)
        self.keywords = {"device": device} if name == "torch" else {}

    def put(self, values, dtype="f8"):
        return self.library.asarray(np.array(values, dtype), **self.keywords)

    def zeros(self, shape, dtype="f8"):
        return self.put(np.zeros(shape), dtype)

    def get(self, array):
        kernelc.sync()
        return array.tolist()


@pytest.fixture(params=["numpy cpu", "torch cpu", "cupy cuda:0", "torch cuda:0"])
def on(g, request):
    name, device = request.param.split()
    try:
        g.load(device)
    except kernelc.Error as error:
        pytest.skip(str(error))
    return ArrayLibrary(name, device)
