"""`.vjp` and `.jvp`: the buffers that they supply, and the calls that they refuse."""

import kernelc
import numpy as np
import pytest


def test_absent_gradients_are_left_out(g, on):
    x, y, da = on.put([1, 2, 3]), on.zeros(3), on.zeros(())
    g.scale.vjp(2.0, x, y, adj_a=da, adj_x=None, adj_y=on.put([1, 10, 100]))
    assert on.get(y) == [2, 4, 6] and on.get(da) == 321
    dx = on.put([5, 5, 5])
    g.scale.vjp(2.0, x, y, adj_x=dx)
    assert on.get(dx) == [5, 5, 5]


def test_required_buffers_are_supplied(g, on):
    x, dx, ty = on.put([1, 2]), on.zeros(2), on.zeros(2)
    g.through.vjp(x, on.zeros(2), on.zeros(2), adj_x=dx, adj_y=on.put([1, 1]))
    g.through.jvp(x, on.zeros(2), on.zeros(2), tan_x=on.put([1, 10]), tan_y=ty)
    assert on.get(dx) == [8, 16] and on.get(ty) == [8, 160]


def test_absent_tangents_are_zero(g, on):
    x, y, ty = on.put([1, 2]), on.zeros(2), on.put([7, 7])
    g.scale.jvp(3.0, x, y, tan_x=x, tan_y=ty)
    assert on.get(y) == [3, 6] and on.get(ty) == [3, 6]
    g.scale.jvp(a=3.0, x=x, y=y, tan_a=2.0, tan_y=ty)
    assert on.get(ty) == [2, 4]


def test_gradients_of_inputs_may_share_a_buffer(g, on):
    x, dx = on.put([1, 2]), on.zeros(2)
    g.multiply.vjp(x, x, on.zeros(2), adj_x=dx, adj_w=dx, adj_y=on.put([1, 1]))
    assert on.get(dx) == [2, 4]


def test_interleaved_arrays_do_not_overlap(g, on):
    values, gradients = on.put([1, 0, 2, 0]), on.put([0, 1, 0, 1])
    g.scale.vjp(3.0, values[::2], values[1::2], adj_x=gradients[::2], adj_y=gradients[1::2])
    assert on.get(values) == [1, 3, 2, 6] and on.get(gradients) == [3, 0, 3, 0]


def test_a_refused_call_changes_nothing(g, on):
    x, y, d = on.put([1, 2, 3]), on.zeros(3), on.put([1, 1, 1])
    for message, arguments, keywords in [
        ("'y' overlaps 'x'", (x[1:], x[:2]), {}),
        ("'adj_y' overlaps 'adj_x'", (x, y), {"adj_x": d, "adj_y": d}),
        ("'adj_y' overlaps 'y'", (x, y), {"adj_y": y}),
        ("'adj_x' overlaps 'x'", (x, y), {"adj_x": x, "adj_y": d}),
        ("'adj_y' has extent 2", (x, y), {"adj_y": d[:2]}),
        ("'adj_z' is not a parameter", (x, y), {"adj_z": d}),
        ("'adj_a' must be a NumPy", (x, y), {"adj_a": 1.0}),
    ]:
        with pytest.raises(kernelc.Error, match=message):
            g.scale.vjp(2.0, *arguments, **keywords)
    with pytest.raises(kernelc.Error, match="'y' overlaps 'x'"):
        g.scale.jvp(2.0, x, x)
    assert on.get(x) == [1, 2, 3] and on.get(y) == [0, 0, 0] and on.get(d) == [1, 1, 1]


def test_an_output_that_overlaps_itself_is_refused(g):
    y = np.lib.stride_tricks.as_strided(np.zeros(1), (3,), (0,))
    with pytest.raises(kernelc.Error, match="'y' overlaps itself"):
        g.scale.vjp(2.0, np.ones(3), y)


def test_empty_arrays(g, on):
    da = on.put(4)
    g.scale.vjp(2.0, on.zeros(0), on.zeros(0), adj_a=da, adj_y=on.zeros(0))
    g.square.vjp(on.zeros(0))
    assert on.get(da) == 4


def test_a_kernel_has_only_the_derivatives_that_it_asks_for(g):
    with pytest.raises(kernelc.Error, match="opaque has no @grad"):
        g.opaque.vjp(np.zeros(1), np.zeros(1))
    with pytest.raises(kernelc.Error, match="advance has no @jvp"):
        g.advance.jvp(np.zeros(1), np.zeros(1))
    assert "scale" in list(g) and "scale_grad" not in list(g)
