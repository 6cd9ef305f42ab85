"""Random stencils and their gradients give what NumPy gives, whatever they do at their borders."""

import numpy as np
from harness import Kernels, Layout
from numpy.testing import assert_array_equal
from samples import whole
from stencil_generator import module_of, stencil

# By rank. Three of each are large enough for a GPU to gather the gradient, and it runs the short rows in bands.
SHAPES = {
    2: ((5, 5), (6, 140), (733, 724), (730, 731), (33_001, 21)),
    3: ((5, 5, 5), (5, 7, 76), (39, 71, 212), (38, 70, 217), (23, 65, 511), (5, 6, 512)),
}
# The CPU has copies for rows as short as these, and for planes as small as the first four. It gathers their gradient.
SHORT_ROWS = ((6, 5), (5, 16), (6, 37), (7, 64), (200, 16), (90, 37), (6, 112), (6, 191))
NAMES = ("u", "scale", "out", "adj_u", "adj_scale", "adj_out")


def inputs_of(kernel, shape):
    return {
        name: np.array(2, kernel.dtype) if "scale" in name else whole(shape, kernel.dtype, -2, 3, seed=number)
        for number, name in enumerate(NAMES)
    }


def test_stencil(seed):
    kernel = stencil(seed)
    print(kernel.text)  # pytest shows it if the test fails.
    rank = len(kernel.axes)
    for shape in *SHAPES[rank], *((7, *plane)[-rank:] for plane in SHORT_ROWS):
        inputs = inputs_of(kernel, shape)
        expected = {name: array.copy() for name, array in inputs.items()}
        kernel.vjp(**expected)
        for layout in Layout:
            results = {name: array.copy() for name, array in inputs.items()}
            Kernels(*module_of(seed), layout)[kernel.name].vjp(**results)
            for name in NAMES:
                assert_array_equal(results[name], expected[name], f"{name} of {shape}, {layout.value}")
