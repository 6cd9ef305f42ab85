"""`kernelc run` and .npy files: what NumPy writes is read, what is saved NumPy reads, and damage is refused."""

import io

import numpy as np
import pytest

TYPES = {"bool": "?", **{f"{kind}{8 * size}": f"{kind}{size}" for kind in "iuf" for size in (1, 2, 4, 8)}}
del TYPES["f8"]
BODY = "struct Inner { on: bool, m: mat2d } struct Body { id: i8, inner: Inner, pos: vec3 }"
INNER = [("on", "?"), ("m", "f8", (2, 2))]
BODY_DTYPE = np.dtype([("id", "i1"), ("inner", INNER), ("pos", "f4", (3,))], align=True)


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, np.asarray(array), version)
    return file.getvalue()


def pass_through(project, run, files):
    """Takes each parameter's type and file, and gives the arrays as they are saved again."""
    names = [f"p{number}" for number in range(len(files))]
    for name, (_, contents) in zip(names, files, strict=True):
        (project.folder / f"{name} in.npy").write_bytes(contents)
    parameters = ", ".join(f"{name}: mut {spelling}" for name, (spelling, _) in zip(names, files, strict=True))
    arguments = [word for name in names for word in (f"{name}={name} in.npy", "--save", f"{name}={name}.npy")]
    run(f"{BODY} kernel k({parameters}) {{}}", *arguments)
    return [run.load(f"{name}.npy") for name in names]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("ends, version", [("<", (1, 0)), (">", (2, 0)), ("=", (3, 0))])
def test_every_type_in_every_order(project, run, order, ends, version):
    random = np.random.default_rng(0)
    arrays = [
        random.integers(0, 2 if code == "?" else 256, (2, 3, 4 * np.dtype(code).itemsize), "u1").view(code)
        for code in TYPES.values()
    ]
    stored = [npy(array.astype(array.dtype.newbyteorder(ends), order), version) for array in arrays]
    saved = pass_through(
        project, run, [(f"vec<{name}, 4>[_, _]", file) for name, file in zip(TYPES, stored, strict=True)]
    )
    for found, array in zip(saved, arrays, strict=True):
        assert (found.dtype, found.shape, found.tobytes()) == (array.dtype, array.shape, array.tobytes())


def test_numbers_convert_as_literals_do(project, run):
    cases = [
        ("f32[_]", [0.1, np.inf], np.array([0.1, np.inf], "f4")),
        ("f32[]", 3, np.array(3, "f4")),
        ("u8[_]", [0, 255], np.array([0, 255], "u1")),
        ("i32[_]", [True, False], np.array([1, 0], "i4")),
        ("f64[_, _]", np.zeros((0, 3), "f4"), np.zeros((0, 3))),
        ("bf16[_]", [1.5, 257.0], np.array([1.5, 256], "f4")),
        ("bf16[_]", np.array([0x3FC0], "u2"), np.array([1.5], "f4")),
    ]
    saved = pass_through(project, run, [(spelling, npy(given)) for spelling, given, _ in cases])
    for found, (_, _, expected) in zip(saved, cases, strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)


def test_structs_by_layout_by_name_and_as_bytes(project, run):
    bodies = np.zeros((2, 3), BODY_DTYPE)
    bodies["id"], bodies["pos"] = np.arange(6).reshape(2, 3), np.arange(18).reshape(2, 3, 3)
    bodies["inner"]["m"], bodies["inner"]["on"] = np.arange(24).reshape(2, 3, 2, 2), True
    shuffled = np.zeros((2, 3), [("pos", ">f8", (3,)), ("inner", INNER), ("id", "i8")], order="F")
    for name in bodies.dtype.names:
        shuffled[name] = bodies[name]
    forms = [bodies, shuffled, bodies.view("u1").reshape(2, 3, -1)]
    for found in pass_through(project, run, [("Body[_, _]", npy(form)) for form in forms]):
        assert found.dtype == BODY_DTYPE and (found == bodies).all()


GOOD = npy(np.zeros(3, "f4"))


@pytest.mark.parametrize(
    "spelling, contents, message",
    [
        ("f32[_]", None, "No such file"),
        ("f32[_]", b"", "not in NumPy's .npy format"),
        ("f32[_]", b"PK\3\4", "zip archive"),
        ("f32[_]", GOOD[:40], "ends within its header"),
        ("f32[_]", GOOD[:-1], "has 11 bytes of data, but its shape (3,) needs 12"),
        ("f32[_]", GOOD * 2, "bytes of data"),
        ("f32[_]", GOOD.replace(b"Y\1", b"Y\7"), "version 7"),
        ("f32[_]", GOOD.replace(b"}", b" "), "header is damaged"),
        ("f32[_]", GOOD.replace(b"descr", b"dtype"), "lacks 'descr'"),
        ("f32[_]", GOOD.replace(b"(3,), ", b"(-3,),"), "wrong shape"),
        ("f32[_]", GOOD.replace(b"(3,), }" + b" " * 18, b"(4611686018427387907,), }"), "wrong shape"),
        ("f32[_]", npy([1j]), "'<c16'"),
        ("f32[_]", npy([{}]), "'|O'"),
        ("f32[_]", npy([1e300]), "value[0] is 1e+300, which does not fit in f32"),
        ("u8[_]", npy([1, 256]), "value[1] is 256, which does not fit in u8"),
        ("i32[_]", GOOD, "holds f32, which does not convert to i32"),
        ("vec2[_]", GOOD, "has the shape (3,), not (_, 2)"),
        ("Body[_]", GOOD, "holds f32, not Body"),
        ("Inner[_]", npy(np.zeros(1, INNER[:1])), "lacks the field 'm'"),
        ("Inner[_]", npy(np.zeros(1, [*INNER, ("extra", "i4")])), "has a field 'extra'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(project, run, spelling, contents, message):
    if contents is not None:
        (project.folder / "x.npy").write_bytes(contents)
    printed = run(f"{BODY} kernel k(x: {spelling}) {{}}", "x=x.npy", status=1).stderr
    assert printed.startswith("kernelc: error: x=x.npy: ") and message in printed
