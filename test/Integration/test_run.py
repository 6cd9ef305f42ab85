"""`kernelc run`: literals, extents, printing, saving, timing, and its mistakes."""

import re

import numpy as np
import pytest

SAXPY = "kernel k(a: f32, x: f32[n], y: f32[n], out: mut f32[n]) for i in n { out[i] = a * x[i] + y[i]; }"


def test_prints_or_saves_the_mut_arrays(run):
    source = "kernel k(x: f32[n], a: mut f32[n], b: mut f32[]) for i in n { a[i] += x[i]; b[] += x[i]; }"
    assert run(source, "x=[1, 2.5,]", "a=[10,20]").stdout == "a = [11, 22.5]\nb = 3.5\n"
    assert run(source, "--save", "a=new folder/a.npy", "x=[1,2]").stdout == "b = 3\n"
    assert run.load("new folder/a.npy").tolist() == [1, 2]


def test_literals_of_every_kind_are_printed_as_they_were_typed(run):
    values = {
        "flag": ("bool[2]", "[true, false]"),
        "least": ("i64[]", "-9223372036854775808"),
        "most": ("u64[]", "18446744073709551615"),
        "half": ("f16[3]", "[0.1, 65500, -inf]"),
        "brain": ("bf16[2]", "[0.1, 3e+38]"),
        "single": ("f32[3]", "[0.1, -0, nan]"),
        "wide": ("f64[2]", "[0.30000000000000004, 5e-324]"),
        "m": ("mat2[]", "[[1, 2],\n     [3, 4]]"),
        "s": ("Outer[2]", "[{a: 1, inner: {p: [1, 2]}},\n     {a: -2, inner: {p: [3, 4]}}]"),
        "none": ("vec3[_, _]", "[]"),
    }
    parameters = ", ".join(f"{name}: mut {spelling}" for name, (spelling, _) in values.items())
    source = f"struct Inner {{ p: vec2d }} struct Outer {{ a: i8, inner: Inner }} kernel k({parameters}) {{}}"
    printed = run(source, *(f"{name}={text}" for name, (_, text) in values.items())).stdout
    assert printed == "".join(f"{name} = {text}\n" for name, (_, text) in values.items())


def test_other_spellings_of_values(run):
    source = """struct S { a: i32, v: vec2 }
        kernel k(s: S, t: S, u: u8, out: mut f32[3]) {
            out[0] = s.v.y; out[1] = f32(t.a); out[2] = f32(u); print("hi");
        }"""
    assert (
        run(source, 's={"v": (1, +0.5f), "a": 0}', "t=[1_000, [0, 0]]", "u=0xFF").stdout
        == "hi\nout = [0.5, 1000, 255]\n"
    )


def test_a_large_array_shows_its_ends(run):
    source = "kernel k(out: mut i32[n]) for i in n { out[i] = i; }"
    assert run(source, "n=1_000_000").stdout == "out = [0, 1, 2, ..., 999997, 999998, 999999]\n"


def test_extents_come_from_other_arguments(run):
    source = """const PAD = 1;
        kernel k(a: mut u8[n + PAD, count], b: mut vec2[ceildiv(a.shape[0], 2)], c: mut u8[n, m],
                 x: f32[n], count: i32) {}"""
    run(source, "x=[1,2,3]", "count=5", "m=0", "-D", "PAD=4", *(f"--save={name}={name}.npy" for name in "abc"))
    assert [run.load(f"{name}.npy").shape for name in "abc"] == [(7, 5), (4, 2), (3, 0)]


def test_generated_arrays(run):
    source = "kernel k(a: mut f16[n], b: mut f16[n], c: mut i32[_, _], d: mut f32[n]) {}"
    run(source, "a=random:500", "b=random", "c=ones:2x3", "d=zeros", *(f"--save={name}={name}.npy" for name in "abcd"))
    a, b, c, d = (run.load(f"{name}.npy") for name in "abcd")
    assert 0 <= a.min() < 0.1 and 0.9 < a.max() < 1 and (a != b).any()
    assert c.tolist() == [[1] * 3] * 2 and d.tolist() == [0] * 500


@pytest.mark.parametrize(
    "parameters, arguments, message",
    [
        ("x: f32[n], y: f32[n]", ["x=[1,2]", "y=[1]"], "'y' has extent 1, but n is 2 (from 'x')"),
        ("x: f32[n]", ["x=[1,2]", "n=3"], "'x' has extent 2, but n is 3"),
        ("a: f32, x: f32[n]", ["a=1"], "'x' is missing for k(a: f32, x: f32[n])"),
        ("a: f32", ["b=1"], "'b' is neither a parameter nor an extent"),
        ("out: mut f32[n]", [], "pass it, as in n=8"),
        ("out: mut f32[_, 2]", [], "as in out=zeros:8x8"),
        ("x: f32[n], out: mut f32[n - 1]", ["x=[]"], "the extent n - 1 of 'out' is -1"),
        ("d: i32, out: mut f32[8 / d]", ["d=0"], "division by zero"),
        ("out: mut f64[n, n]", ["n=2000000000"], "not enough memory"),
        ("x: f32[_, _]", ["x=[[1,2],[3]]"], "at [1]: expected 2 items, not 1"),
        ("x: f32[_]", ["x=[1 2]"], "expected ',' or ']' at character 4"),
        ("x: f32[_]", ["x=data.csv"], "a .npy file"),
        ("x: f32[_]", ["x=" + "[" * 50_000], "nest"),
        ("a: i32", ["a=1.5"], "'1.5' is not an integer"),
        ("a: u8", ["a=-1"], "-1 does not fit in u8"),
        ("a: f32", ["a=1e39"], "does not fit in f32"),
        ("a: f32", ["a=1,5"], "a=1,5: expected the end"),
        ("s: S", ["s={a: 1, c: 2}"], "the field 'b' of S is missing"),
        ("x: f32[]", ["x=1", "--save", "x=x.npy"], "'x' is not a mut parameter"),
        ("x: f32[]", ["x=1", "--check-grad"], "neither @grad nor @jvp"),
    ],
)
def test_wrong_arguments(run, parameters, arguments, message):
    assert message in run(f"struct S {{ a: i32, b: i32 }} kernel k({parameters}) {{}}", *arguments, status=1).stderr


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "the name of a kernel"),
        (["n=3"], "the name of a kernel"),
        (["up", "3"], "'3' is not of the form NAME=VALUE"),
        (["up", "n=1", "n=2"], "'n' is given twice"),
        (["up", "--save", "out.npy"], "NAME=FILE.npy"),
        (["up", "--device", "gpu"], "'gpu' is not one of"),
        (["up", "--device", "cuda:0", "--target", "cpu"], "cuda:0"),
    ],
)
def test_wrong_usage(project, arguments, message):
    assert message in project.kernelc("run", "count.kc", *arguments, status=2).stderr


def test_errors_in_the_source_and_unknown_kernels(project, run):
    assert "case.kc:1:14: error" in run("kernel k() { x = 1; }", status=1).stderr
    assert "has no kernel 'down'; it has: up" in project.kernelc("run", "count.kc", "down", status=1).stderr


def test_a_fault_saves_nothing_and_leaves_no_files(project, run, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(project.folder))
    done = run("kernel k(i: i32, out: mut f32[2]) { out[i] = 1; }", "i=2", "--save", "out=out.npy", status=1)
    assert "index 2 is out of bounds" in done.stderr and set(project.contents()) == {"count.kc", "case.kc"}


def test_a_file_may_be_updated_in_place(project, run):
    np.save(project.folder / "y.npy", np.array([100, 200], "f4"))
    run(SAXPY, "a=2", "x=[1,2]", "y=y.npy", "--save", "out=y.npy")
    assert run.load("y.npy").tolist() == [102, 204]


def test_each_timed_launch_starts_from_the_arguments(run):
    source = """global calls: i32;
        kernel k(count: mut i32[], out: mut i32[1]) { out[atomic_add(count[], 1) + atomic_add(calls, 1)] = 7; }"""
    pattern = r"count = 1\nout = \[7\]\nk on \S+: median \S+ \w+, fastest \S+ \w+, of \d+ launches\n"
    assert re.fullmatch(pattern, run(source, "--bench").stdout)
