"""Random stencils and their gradients give what NumPy gives, whatever they do at their borders."""

import numpy as np
from harness import Kernels, Layout
from numpy.testing import assert_array_equal
from samples import whole
from stencil_generator import module_of, stencil

# By rank. The last three are large enough for a GPU to gather the gradient, and it runs the short rows in bands.
SHAPES = {
    2: ((5, 5), (6, 140), (733, 724), (730, 731), (33_001, 21)),
    3: ((5, 5, 5), (5, 7, 76), (39, 71, 212), (38, 70, 217), (23, 65, 511)),
}
# The CPU has a copy of the forward pass for rows as short as these, and one for planes as small as the first four.
SHORT_ROWS = ((6, 5), (5, 16), (6, 37), (7, 64), (200, 16), (90, 37), (6, 112), (6, 191))
NAMES = ("u", "scale", "out", "adj_u", "adj_scale", "adj_out")


def inputs_of(kernel, shape):
    return {
        name: np.array(2, kernel.dtype) if "scale" in name else whole(shape, kernel.dtype, -2, 3, seed=number)
        for number, name in enumerate(NAMES)
    }


def test_forward_pass(seed):
    kernel = stencil(seed)
    print(kernel.text)
    for rows, length in SHORT_ROWS:
        inputs = inputs_of(kernel, (5, rows, length)[-len(kernel.axes) :])
        expected = {name: array.copy() for name, array in inputs.items()}
        kernel.vjp(**expected)
        for layout in Layout:
            out = inputs["out"].copy()
            Kernels(*module_of(seed), layout)[kernel.name](inputs["u"], inputs["scale"], out)
            assert_array_equal(out, expected["out"], f"rows of {length}, {layout.value}")


def test_stencil(seed):
    kernel = stencil(seed)
    print(kernel.text)  # pytest shows it if the test fails.
    for shape in SHAPES[len(kernel.axes)]:
        inputs = inputs_of(kernel, shape)
        expected = {name: array.copy() for name, array in inputs.items()}
        kernel.vjp(**expected)
        for layout in Layout:
            results = {name: array.copy() for name, array in inputs.items()}
            Kernels(*module_of(seed), layout)[kernel.name].vjp(**results)
            for name in NAMES:
                assert_array_equal(results[name], expected[name], f"{name} of {shape}, {layout.value}")
