"""Random tile programs give what NumPy gives."""

import numpy as np
from harness import Kernels, Layout
from numpy.testing import assert_array_equal
from samples import whole
from tile_generator import MOST_ELEMENTS, VARIABLES, module_of, program

POINTS = 35  # More than a warp of the smallest programs.


def empty_results():
    return np.zeros((POINTS, VARIABLES, MOST_ELEMENTS), "i4"), np.zeros(5, "i4")


def test_tile_program(seed):
    print(program(seed).text)  # pytest shows it if the test fails.
    inputs = whole((POINTS, 660), low=-999, high=999, seed=seed), whole(POINTS, low=0, high=5, seed=seed)
    expected = empty_results()
    program(seed).run(*inputs, *expected)
    for layout in Layout:
        results = empty_results()
        Kernels(*module_of(seed), layout)[program(seed).name](*inputs, *results)
        for result, wanted in zip(results, expected, strict=True):
            assert_array_equal(result, wanted, layout.value)
