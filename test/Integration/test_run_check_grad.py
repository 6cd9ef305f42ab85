"""`kernelc run --check-grad` passes right derivatives wherever they are taken, and finds wrong ones."""

import re

import pytest


def with_adjoint(real, value, slope):
    return f"""
        fn f(x: {real}) -> {real} {{ return {value}; }}
        adjoint fn f(x: {real}, adj_ret: {real}) -> {real} {{ return ({slope}) * adj_ret; }}
        @grad kernel k(x: {real}[n], y: mut {real}[n]) for i in n {{ y[i] = f(x[i]); }}"""


def agreeing(done):
    """The slopes that agree and those that were tried, for each derivative and parameter."""
    lines = re.findall(r"^@(\w+) by (\w+): (\d+) of (\d+) slopes agree", done.stdout, re.MULTILINE)
    return {f"{mode} {name}": (int(good), int(tried)) for mode, name, good, tried in lines}


@pytest.mark.parametrize("real, error", [("f64", 1.0001), ("f32", 1.02), ("f16", 1.5)])
def test_a_small_error_is_found(run, real, error):
    arguments = "x=[0.5, 1, 2]", "--check-grad"
    assert agreeing(run(with_adjoint(real, "x * x * x", "3 * x * x"), *arguments))["grad x"] == (3, 3)
    done = run(with_adjoint(real, "x * x * x", f"{error} * 3 * x * x"), *arguments, status=1)
    assert re.search(r"@grad gives a slope of \S+ by x\[\d\], but finite differences give", done.stderr)


@pytest.mark.parametrize(
    "real, value, slope, x",
    [
        ("f32", "1000 + x / 10", "0", "[1]"),
        ("f32", "x * x", "NAN", "[1]"),
        ("f64", "log(x)", "2 / x", "[1e-5]"),
        ("f64", "x * x", "x > 0.999 ? 0 : 2 * x", "random:5000"),
    ],
)
def test_errors_that_are_easy_to_miss(run, real, value, slope, x):
    assert "finite differences give" in run(with_adjoint(real, value, slope), f"x={x}", "--check-grad", status=1).stderr


@pytest.mark.parametrize("real", ["f32", "f64"])
def test_kinks_jumps_poles_and_scales_are_no_errors(run, real):
    source = f"""@grad @jvp kernel k(x: {real}[n], y: mut vec<{real}, 7>[n]) for i in n {{
        let v = x[i];
        y[i] = vec<{real}, 7>(abs(v), floor(v), max(v, 1), sqrt(abs(v)), sin(v), {real}(exp(f32(-v * v))), v * v * v);
    }}"""
    counts = agreeing(run(source, "x=[0, 1, -2, 0.3, 1e-6, 0.999, 123.4, inf]", "--check-grad"))
    assert 3 <= counts["grad x"][0] < counts["grad x"][1] == 7 and counts["jvp x"] == counts["grad x"]


def test_a_change_that_a_large_result_absorbs_is_no_error(run):
    source = "@grad kernel k(x: f32, y: mut f32[2]) { y[0] = x / 1000; y[1] = x + 1e8; }"
    assert agreeing(run(source, "x=1", "--check-grad"))["grad x"] == (0, 1)


def test_values_structs_residuals_and_globals(run):
    source = """struct Body { id: i32, mass: f32, p: vec2d }
        global calls: i32;
        @grad @jvp kernel k(g: vec2d, bodies: Body[n], x: mut f64[n], total: mut f64[]) for i in n {
            x[i] = x[i] * x[i] * f64(bodies[i].mass);
            total[] += dot(g, bodies[i].p) * sin(x[i]);
            assert(atomic_add(calls, 1) < n);
        }"""
    counts = agreeing(run(source, "g=[1,-2]", "bodies=random", "x=random:20", "--check-grad"))
    tried = {"g": 2, "bodies": 49, "x": 20, "total": 1}
    assert counts == {f"{mode} {name}": (n, n) for mode in ("grad", "jvp") for name, n in tried.items()}


def test_a_step_that_faults_is_skipped(run):
    source = "@grad kernel k(x: f64, y: mut f64[]) { assert(x < 1); y[] = x * x; }"
    assert agreeing(run(source, "x=0.999", "--check-grad"))["grad x"] == (1, 1)


def test_the_forward_derivative_is_checked_too(run):
    done = run(
        "@jvp kernel k(x: vec2d, y: mut f64[]) { y[] = x.x + x.y * detach(x.y); }", "x=[1,2]", "--check-grad", status=1
    )
    assert "@jvp gives a slope of" in done.stderr and "by x[1]" in done.stderr
