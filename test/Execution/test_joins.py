"""Rows without gaps may run as one. No kernel can tell, and rows with gaps stay apart."""

import numpy as np
import pytest
from device import DEVICE, to_device, to_host
from numpy.testing import assert_array_equal
from samples import whole

SHAPES = [(1, 1, 1), (3, 5, 1), (3, 1, 5), (2, 7, 3), (5, 33, 131), (0, 3, 4)]


@pytest.mark.parametrize("shape", SHAPES)
def test_elements_and_their_gradient(m, shape):
    a, b, out = whole(shape, "f4"), whole(shape, "f4", seed=1), np.zeros(shape, "f4")
    m.blend(2.0, a, b, out)
    assert_array_equal(out, 2 * a * b)
    adj_a, seed = np.ones(shape, "f4"), np.full(shape, 3, "f4")
    m.blend.vjp(2.0, a, b, out, adj_a=adj_a, adj_out=seed)
    assert_array_equal(adj_a, 1 + 6 * b)


@pytest.mark.parametrize(
    "part", [np.s_[:, :, :9], np.s_[:, :5], np.s_[::2], np.s_[::-1], np.s_[:, ::-1], np.s_[..., :1]]
)
def test_gaps_in_one_array(once, part):
    whole_a = whole((4, 6, 11), "f4")
    a = whole_a[part]
    b, out = whole(a.shape, "f4", seed=1), to_device(np.zeros(a.shape, "f4"))
    once.raw.blend.on(DEVICE)(1.0, to_device(whole_a)[part], to_device(b), out)
    assert_array_equal(to_host(out), a * b)


@pytest.mark.parametrize("shape", SHAPES)
def test_axes_before_and_after_the_joined_ones(m, shape):
    image, gains = whole((*shape[1:], 3), "u1", 0, 256), whole(shape[0], "u1", 1, 5)
    out, totals = np.zeros((*shape, 3), "u1"), np.zeros(shape[0], "i4")
    m.by_plane(image, gains, out, totals)
    assert_array_equal(out, gains[:, None, None, None] * image)
    assert_array_equal(totals, np.full(shape[0], image[..., 0].sum()))


def test_shared_adds(m):
    image, counts = whole((701, 903), "u1", 0, 256), np.zeros(256, "i4")
    m.tally(image, counts)
    assert_array_equal(counts, np.bincount(image.ravel(), minlength=256))
    planes, out = whole((900, 17, 31)), np.zeros((17, 31), "i4")
    m.stack(planes, out)
    assert_array_equal(out, planes.sum(0))


def test_kernels_that_can_tell(m):
    a = whole((7, 7))
    added = {"uses_width": 7, "uses_index": np.arange(7)[:, None], "uses_own_width": 7, "uses_corner": a[1, 0]}
    for name, expected in {**{name: a + term for name, term in added.items()}, "squared": a * a}.items():
        out = np.zeros_like(a)
        m[name](a, out)
        assert_array_equal(out, expected, name)
