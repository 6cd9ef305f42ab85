"""Loading modules, and what they offer besides calls."""

import os
import shutil
import subprocess
import sys

import kernelc
import numpy as np
import pytest


@pytest.fixture
def build_constant(build, tmp_path):
    source = tmp_path / "constant.kc"
    source.write_text("const N = 0; kernel get(out: mut i32[]) { out[] = N; }")
    return lambda folder, value: build(source, tmp_path / folder, "--target", "cpu", "-D", f"N={value}")


def constant_of(module):
    out = np.zeros((), "i4")
    module.get(out)
    return out


def test_sync_needs_no_module():
    subprocess.run([sys.executable, "-c", "import kernelc; kernelc.sync()"], check=True)


def test_modules_of_one_name_in_several_folders(build_constant):
    modules = [kernelc.load(build_constant(f"folder {value}", value)) for value in (1, 2)]
    assert [constant_of(module) for module in modules] == [1, 2]


def test_rebuilt_library_gives_a_new_module(build_constant):
    modules = [kernelc.load(build_constant("out", value)) for value in (1, 2, 3)]
    assert [constant_of(module) for module in modules] == [1, 2, 3]


def test_unchanged_library_gives_the_same_module(m, library, monkeypatch):
    monkeypatch.chdir(library.parent)
    assert kernelc.load(library.name) is m


def test_library_changed_in_place_is_refused(build_constant):
    path = build_constant("out", 1)
    kernelc.load(path)
    with open(path, "ab") as file:
        file.write(b"more")
    with pytest.raises(kernelc.Error, match="overwritten in place"):
        kernelc.load(path)


def test_files_that_are_no_modules(library, tmp_path):
    shutil.copy(__file__, tmp_path / "text.so")
    for path in (tmp_path / "absent.so", tmp_path / "text.so", tmp_path, library.with_name("libkernelc_rt.so")):
        with pytest.raises(kernelc.Error, match="cannot load") as caught:
            kernelc.load(path)
        assert os.fspath(path) in str(caught.value)


def test_kernels_describe_themselves(m):
    assert m["saxpy"] is m.saxpy and "saxpy" in list(m) and not hasattr(m, "absent")
    assert m.saxpy.__doc__ == "saxpy(a: f32, x: f32[n], y: f32[n], out: mut f32[n])\n\nScales x and adds y."


def test_names_that_python_or_the_loader_use(m):
    assert kernelc.Module.global_address(m, "hits")[1] == 16
    m.global_address(self=1, device=2, **{"lambda": 3})
    assert m.read_global("hits")[0] == 123
    m.global_address.on("cpu")(4, 5, 6)
    assert m.read_global("hits")[0] == 456


def test_globals(m):
    m.write_global("hits", [10, 20, 30, 40])
    m.hit(6)
    assert m.read_global("hits").tolist() == [12, 22, 31, 41]
    for values in (2**31, 1.5, [1, 2]):
        with pytest.raises(kernelc.Error, match="cannot set 'hits'"):
            m.write_global("hits", values)
    assert m.read_global("hits").tolist() == [12, 22, 31, 41]


def test_fault_is_raised_once_by_sync(m):
    m.pick(np.zeros(4, "f4"), 9, np.zeros((), "f4"))
    with pytest.raises(kernelc.Fault, match=r"loader\.kc:\d+:\d+: index 9"):
        kernelc.sync()
    kernelc.sync()
