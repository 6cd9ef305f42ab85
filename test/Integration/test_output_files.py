"""Which files a run leaves, and that a failed one leaves none."""

import ctypes
import json

import pytest


def test_output_is_the_same_from_any_folder(project):
    source = "kernel pick(x: f32[m], k: i32[n], out: mut f32[n]) for i in n { out[i] = exp(x[k[i]]); }"
    project.write("pick.kc", source)
    project.write("else where/pick.kc", source)
    project.kernelc("pick.kc", "--shared", "-o", "first")
    project.kernelc(project.folder / "else where/pick.kc", "--shared", "-o", "second/nested")
    assert {"pick.h", "pick.o", "pick.json", "libpick.so", "libkernelc_rt.so"} <= set(project.contents("first"))
    assert project.contents("first") == project.contents("second/nested")


def test_fatbin_is_embedded_and_goes_with_the_cuda_target(project, has_cuda):
    if not has_cuda:
        pytest.skip("needs the CUDA Toolkit")
    project.kernelc("count.kc", "-o", "out")
    files = project.contents("out")
    assert files["count.fatbin"] in files["count.o"]
    project.kernelc("count.kc", "-o", "out", "--target", "cpu")
    assert set(project.contents("out")) == {"count.h", "count.o", "count.json"}


def test_the_public_entry_keeps_the_one_axis_of_an_unfolded_grid(project, has_cuda):
    if not has_cuda:
        pytest.skip("needs the CUDA Toolkit")
    project.write("flat.kc", "kernel ones(out: mut i32[h, w]) for p in h * w { out[p / w, p % w] = 1; }")
    project.kernelc("flat.kc", "-o", "out")
    (kernel,) = json.loads(project.contents("out")["flat.json"])["kernels"]
    assert len(kernel["grid"]) == 1 and kernel["cuda"]["axis_order"] == [0]


def test_awkward_paths_and_the_depfile(project):
    project.write("my kernels é/2 fast-count.kc", 'import "some #1.kc"; kernel k(out: mut i32[]) { out[] = FAR; }')
    project.write("my kernels é/some #1.kc", 'import "far.kc";')
    project.write("$hared/far.kc", "const FAR = 1;")
    project.kernelc(
        "my kernels é/2 fast-count.kc", "-I", "$hared", "--shared", "--depfile", "deps/k.d", "-o", "out put"
    )
    assert "lib_2_fast_count.so" in project.contents("out put")
    assert (project.folder / "deps/k.d").read_text() == (
        r"out\ put/_2_fast_count.o: my\ kernels\ é/2\ fast-count.kc my\ kernels\ é/some\ \#1.kc $$hared/far.kc" + "\n"
    )


def test_error_in_the_source_keeps_the_earlier_output(project):
    project.kernelc("count.kc", "-o", "out")
    before = project.contents("out")
    project.write("count.kc", "kernel up(tally: mut i32[]) { tally[] = nowhere; }")
    assert "count.kc:1:41: error:" in project.kernelc("count.kc", "-o", "out", status=1).stderr
    assert project.contents("out") == before


@pytest.mark.parametrize(
    "arguments, culprit",
    [
        (["-o", "count.kc"], "count.kc/count.h"),
        (["-o", "taken"], "taken/count.json"),
        (["-o", "new/folder", "--depfile", "count.kc/deps.d"], "count.kc/deps.d"),
        (["-o", "new", "--depfile", "count.kc"], "count.kc"),
        (["-o", "new", "--depfile", "new/count.h"], "new/count.h"),
    ],
)
def test_one_unwritable_output_stops_them_all(project, arguments, culprit):
    (project.folder / "taken/count.json").mkdir(parents=True)
    before = project.contents()
    assert f"cannot write '{culprit}'" in project.kernelc("count.kc", *arguments, status=1).stderr
    assert project.contents() == before


def test_shared_library_loads_from_a_moved_folder(project):
    project.kernelc("count.kc", "--shared", "-o", "out")
    moved = (project.folder / "out").rename(project.folder / "moved")
    library = ctypes.CDLL(str(moved / "libcount.so"))
    library.kc_this_module.restype = library.count_module_info.restype = ctypes.c_void_p
    assert library.kc_this_module() == library.count_module_info()


def test_rebuilding_leaves_an_open_library_alone(project):
    project.kernelc("count.kc", "--shared")
    before = project.contents()["libcount.so"]
    with open(project.folder / "libcount.so", "rb") as opened:
        project.write("count.kc", "kernel other() {}")
        project.kernelc("count.kc", "--shared")
        assert opened.read() == before != project.contents()["libcount.so"]


def test_reflection(project, has_cuda):
    project.write(
        "shapes.kc",
        """struct Mixed { a: i8, b: f64, c: vec3 }
        global hits: i32[16];
        /// Says "hello".
        kernel k(m: Mixed, x: mut vec2[n, _]) for i in 1..n { x[i, i32(m.a)] = vec2(m.c.z); }""",
    )
    project.kernelc("shapes.kc")
    reflection = json.loads(project.contents()["shapes.json"])
    (struct,), (hits,), (kernel,) = reflection["structs"], reflection["globals"], reflection["kernels"]
    assert reflection["version"] == 1
    assert (struct["size"], struct["alignment"], [field["offset"] for field in struct["fields"]]) == (32, 8, [0, 8, 16])
    assert (hits["symbol"], hits["shape"], hits["size"]) == ("shapes_hits", [16], 64)
    assert (kernel["symbol"], kernel["doc"]) == ("shapes_k", 'Says "hello".')
    assert kernel["grid"] == [{"name": "i", "begin": "1", "end": "n"}]
    assert kernel["parameters"] == [
        {"name": "m", "kind": "value", "spelling": "Mixed", "type": {"struct": "Mixed"}},
        {
            "name": "x",
            "kind": "array",
            "spelling": "mut vec2[n, _]",
            "type": {"scalar": "f32", "shape": [2]},
            "mutable": True,
            "read": False,
            "written": True,
            "extents": ["n", "_"],
        },
    ]
    assert kernel["fault_sites"][0]["position"].startswith("shapes.kc:4:")
    assert ("cuda" in kernel) == has_cuda
    if has_cuda:
        assert f".entry {kernel['cuda']['symbol']}(" in project.kernelc("shapes.kc", "--emit", "ptx").stdout
        parameters = kernel["cuda"]["parameters"]
        assert {"role": "value", "parameter": "m", "offset": 24, "bytes": 4} in parameters
        assert {"role": "address", "parameter": "x", "bytes": 8} in parameters
        assert {"role": "stride", "parameter": "x", "axis": 2, "unit": 4, "bytes": 8} in parameters
