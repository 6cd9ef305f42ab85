"""How Python values and NumPy arrays reach a kernel."""

import re

import kernelc
import numpy as np
import pytest

OUTER = {"flag": True, "inner": {"a": -3, "b": 0.1, "c": (1, 2, 3)}}


def refused(text):
    return pytest.raises(kernelc.Error, match=re.escape(text))


def scalars(m, **changes):
    whole, real = np.zeros(3, "u8"), np.zeros(3, "f4")
    values = {"flag": False, "small": 0, "big": 0, "half": 0, "brain": 0, "single": 0, **changes}
    m.scalars(**values, whole=whole, real=real)
    return whole.tolist() + real.tolist()


def test_positional_and_keyword_arguments(m):
    x, out = np.arange(3, dtype="f4"), np.zeros(6, "f4")
    m.saxpy(2, x, out=out[::-2], y=np.broadcast_to(np.float32(10), 3))
    assert out.tolist() == [0, 14, 0, 12, 0, 10]


def test_calls_that_do_not_match_the_signature(m):
    x = np.zeros(3, "f4")
    for arguments, keywords, text in [
        ((1, x, x), {}, "'out' is missing"),
        ((1, x, x, x, x), {}, "takes 4 arguments, not 5"),
        ((1, x, x, x), {"a": 1}, "'a' is given twice"),
        ((1, x, x, x), {"b": 1}, "'b' is not a parameter"),
    ]:
        with refused(text) as caught:
            m.saxpy(*arguments, **keywords)
        assert isinstance(caught.value, TypeError)


def test_scalars_at_their_limits(m):
    found = scalars(m, flag=np.True_, small=np.int64(-128), big=2**64 - 1, half=65504, single=np.array(-np.inf))
    assert found == [1, 2**64 - 128, 2**64 - 1, 65504, 0, -np.inf]


@pytest.mark.parametrize(
    "value, rounded", [(1 + 2**-8, 1), (1 + 2**-8 + 2**-40, 1 + 2**-7), (-1.5, -1.5), (2**-133, 2**-133), (2**-134, 0)]
)
def test_bf16_rounds_once_to_nearest_even(m, value, rounded):
    assert scalars(m, brain=value)[4] == rounded


@pytest.mark.parametrize(
    "name, value",
    [
        *[("flag", 2), ("flag", "yes"), ("small", 128), ("small", 1.5), ("small", None), ("small", np.zeros(1, "i1"))],
        *[("big", -1), ("big", 2**64), ("half", 1e5), ("brain", 3.4e38), ("single", 1e39), ("single", 10**400)],
        *[("single", "1"), ("single", 1j), ("single", np.complex64(1))],
    ],
)
def test_scalars_are_never_truncated(m, name, value):
    with refused(f"scalars: '{name}'"):
        scalars(m, **{name: value})


def test_vectors_and_matrices(m):
    out, matrix = np.zeros(2, "f4"), [[1, 2, 3], [4, 5, 6]]
    m.product(matrix, np.array([1, 10, 100]), out)
    assert out.tolist() == [321, 654]
    with refused("'v' must have length 3, not 2"):
        m.product(matrix, (1, 2), out)
    with refused("'a[1]' must be a sequence"):
        m.product([[1, 2, 3], 4], (1, 2, 3), out)


def test_structs_as_dicts_records_and_bytes(m):
    dtype = m.dtype("Outer")
    assert dtype == np.dtype([("flag", "?"), ("inner", [("a", "i1"), ("b", "f8"), ("c", "f4", 3)])], align=True)
    items = np.zeros(4, dtype)
    m.fill(OUTER, items[:1])
    m.fill(items[0], items.view("u1").reshape(4, -1)[2:])
    assert items["flag"].tolist() == [True, False, True, True]
    assert items["inner"][3]["b"] == 0.1 and items["inner"][3]["c"].tolist() == [1, 2, 3]


def test_wrong_structs(m):
    items = np.zeros(1, m.dtype("Outer"))
    with refused("'value' lacks the field 'inner'"):
        m.fill({"flag": True}, items)
    with refused("'value' has 'colour'"):
        m.fill({**OUTER, "colour": 1}, items)
    with refused("'value.inner.a' is 200"):
        m.fill({**OUTER, "inner": {**OUTER["inner"], "a": 200}}, items)
    with refused("'items' has dtype"):
        m.fill(OUTER, np.zeros(1, [("other", "f8", items.itemsize // 8)]))
    with refused("no struct 'Body'; it has: Mixed, Outer"):
        m.dtype("Body")


@pytest.mark.parametrize(
    "out, text",
    [
        ([0.0] * 3, "must be a NumPy, CuPy or PyTorch array, not list"),
        (np.broadcast_to(np.float32(0), 3), "is read-only"),
        (np.zeros(3, ">f4"), "has elements of type >f4"),
        (np.zeros(3, "c8"), "has elements of type complex64"),
        (np.zeros(3), "has f64 elements"),
        (np.zeros((1,) * 9, "f4"), "has rank 9"),
        (np.zeros(4, "f4"), "has extent 4, but n is 3 (from 'x')"),
        (np.zeros(13, "u1")[1:].view("f4"), "is at address"),
    ],
)
def test_wrong_arrays(m, out, text):
    with refused(f"saxpy: 'out' {text}"):
        m.saxpy(1, np.ones(3, "f4"), np.ones(3, "f4"), out)


def test_device_must_agree_with_the_arrays(m):
    x = np.ones(3, "f4")
    m.saxpy(1, x, x, x, device="auto")
    assert x.tolist() == [2, 2, 2]
    with refused("'x' is on cpu, but the device given is 'cuda:0'"):
        m.saxpy(1, x, x, x, device="cuda:0")
    with refused("'gpu' is not a device"):
        m.hit(1, device="gpu")
