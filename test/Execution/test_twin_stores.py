"""Each point stores the value of the side that it takes, in rows of any length."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import whole

pytestmark = pytest.mark.parametrize("shape", [(4, 3), (5, 65), (3, 192), (7, 1031)], ids=str)


def test_a_border_that_returns_early(m, shape):
    v, out = whole((*shape, 2), "f4"), np.zeros((*shape, 2), "f4")
    m.early_return(v, out)
    expected = v.copy()
    expected[1:, 1:-1] = v[:-1, :-2] + 2 * v[1:, 2:]
    assert_array_equal(out, expected)


def test_nested_branches_in_a_loop(m, shape):
    v, out, expected = whole(shape), np.ones(shape, "i4"), np.ones(shape, "i4")
    m.in_a_loop(v, out)
    for k in range(3):
        stored = np.where((np.arange(shape[1]) + k) % 3 == 0, 2 * expected, np.where(v > 0, expected + k, 5))
        expected = np.where(k < (v & 3), stored, expected)
    assert_array_equal(out, expected)


def test_places_from_data(m, shape):
    v, out = whole(shape), np.zeros(shape, "i4")
    places = np.random.default_rng(0).permutation(shape[1]).astype("i4")
    m.scattered(v, places, out)
    assert_array_equal(out[:, places], np.where(v > 0, v, np.arange(shape[1])))
