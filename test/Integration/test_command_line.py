"""Options, and the exit status and message of each mistake in them."""

import json
import re

import pytest


def test_version_and_help(project):
    assert re.fullmatch(r"kernelc \d+\.\d+\.\d+\n", project.kernelc("--version").stdout)
    assert "--cuda-arch" in project.kernelc("--help").stdout


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "no source file"),
        (["count.kc", "second.kc"], "second.kc"),
        (["count.kc", "--no-such-option"], "--no-such-option"),
        (["count.kc", "-o"], "-o"),
        (["count.kc", "-o", ""], "empty"),
        (["count.kc", "--target", "abacus"], "'abacus' is not one of cpu, cuda"),
        (["count.kc", "--target", ""], "--target"),
        (["count.kc", "--cpu-arch", "x86-64-v2,z80"], "'z80'"),
        (["count.kc", "--emit", "wasm"], "'wasm'"),
        (["count.kc", "--emit", "cuda", "--target", "cpu"], "needs the cuda target"),
        (["count.kc", "--emit", "cpp", "--shared"], "excludes"),
        (["count.kc", "--name", "../up"], "not a C identifier"),
        (["count.kc", "-D", "N"], "NAME=VALUE"),
    ],
)
def test_wrong_usage(project, arguments, message):
    assert message in project.kernelc(*arguments, status=2).stderr
    assert set(project.contents()) == {"count.kc"}


@pytest.mark.parametrize("source", ["missing.kc", "folder"])
def test_unreadable_source(project, source):
    (project.folder / "folder").mkdir()
    assert source in project.kernelc(source, status=1).stderr


def test_options_may_come_before_the_source(project):
    project.write("far/sizes.kc", "const M = 3;")
    project.write("sized.kc", 'import "sizes.kc"; const N = 1; kernel k(out: mut f32[N, M]) {}')
    project.kernelc("--target", "cpu", "--cpu-arch", "x86-64-v3,x86-64-v2,x86-64-v3", "-Ifar", "-D", "N=7", "sized.kc")
    reflection = json.loads(project.contents()["sized.json"])
    assert reflection["targets"] == {"cpu": ["x86-64-v2", "x86-64-v3"], "cuda": []}
    assert reflection["kernels"][0]["parameters"][0]["extents"] == ["7", "3"]


def test_native_is_one_instruction_set(project):
    project.kernelc("count.kc", "--target", "cpu", "--cpu-arch", "native")
    (arch,) = json.loads(project.contents()["count.json"])["targets"]["cpu"]
    assert re.fullmatch("x86-64-v[234]", arch)
