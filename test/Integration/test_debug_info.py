"""With -g, the line tables of the object and of the GPU code name the lines of the source."""

import re
import struct

import pytest

FAST = "--cpu-arch", "x86-64-v2", "--cuda-arch", "sm_90"

HELPER = """
fn wave(x: f32) -> f32 {
    return sin(x) * x;
}
"""

SOURCE = '''import "helper.kc";
native fn twice(x: f32) -> f32 {
    body """ return x + x; """
}
kernel apply(x: f32[n], keys: i32[n], out: mut f32[n]) for i in n {
    let picked = x[keys[i]];

    // No code belongs to this line or the one before.
    let shaped = wave(picked);
    out[i] = twice(shaped);
    print("{}", picked);
}
'''

CUDA_MACHINE = 190


def rows_of(project, binary):
    """The (file name, line) of each row of the line table."""
    table = project.run("objdump", "--dwarf=decodedline", "--wide", binary).stdout
    return {(name.split("/")[-1], int(line)) for name, line in re.findall(r"(?m)^(\S.*?) +(\d+) +0(?:x\w+)?\b", table)}


def check_rows(rows):
    lines = {line for name, line in rows if name == "m.kc"}
    assert {3, 6, 10, 11} <= lines and not lines & {1, 7, 8} and max(lines) <= 12
    assert ("helper.kc", 3) in rows


def build(project, target, *flags):
    project.write("helper.kc", HELPER)
    project.write("m.kc", SOURCE)
    project.kernelc("m.kc", "--target", target, *FAST, *flags)


def test_object_has_source_lines(project):
    build(project, "cpu")
    assert rows_of(project, "m.o") == set()
    build(project, "cpu", "-g")
    check_rows(rows_of(project, "m.o"))


def test_gpu_code_has_source_lines(project, has_cuda):
    if not has_cuda:
        pytest.skip("this kernelc was built without the CUDA Toolkit")
    build(project, "cuda", "-g")
    fatbin = (project.folder / "m.fatbin").read_bytes()
    cubin = fatbin[fatbin.index(b"\x7fELF") :]
    assert struct.unpack_from("<H", cubin, 18) == (CUDA_MACHINE,)
    (project.folder / "m.cubin").write_bytes(cubin)
    check_rows(rows_of(project, "m.cubin"))


@pytest.mark.parametrize("name", ['a" b', "c\\", "d\n#error e", "f??", "g * é {} %s"])
def test_path_stays_text(project, name):
    """It reaches `#line`, the messages of faults, and the reflection."""
    project.write(f"{name}/helper.kc", HELPER)
    project.write(f"{name}/{name}.kc", SOURCE)
    project.kernelc(f"{name}/{name}.kc", "-g", "--name", "m", "-o", "out", *FAST)
    project.cc("-fsyntax-only", "out/m.h")


def test_current_folder_stays_out_of_ptx(project, has_cuda):
    if not has_cuda:
        pytest.skip("this kernelc was built without the CUDA Toolkit")
    project.write('a"b/m.kc', "kernel k() {}")
    project.folder /= 'a"b'
    assert "current folder" in project.kernelc("m.kc", "-g", *FAST, status=1).stderr
