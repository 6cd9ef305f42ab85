"""Random stencils on narrow elements give what NumPy gives, at their borders too."""

import numpy as np
from filter_generator import module_of, random_filter
from harness import Kernels, Layout
from numpy.testing import assert_array_equal
from samples import whole

# By rank. A GPU has wide accesses where rows are multiples of 16 bytes, and runs the short rows in bands.
SHAPES = {
    2: ((5, 5), (6, 16), (9, 32), (70, 208), (71, 203), (13, 1040), (18, 1031)),
    3: ((5, 5, 5), (5, 6, 16), (6, 9, 48), (7, 21, 203), (9, 10, 1040), (6, 11, 1029)),
}


def test_filter(seed):
    kernel = random_filter(seed)
    print(kernel.text)  # pytest shows it if the test fails.
    low, high = (-2048, 2048) if kernel.dtype.kind == "f" else (np.iinfo(kernel.dtype).min, np.iinfo(kernel.dtype).max)
    for shape in SHAPES[len(kernel.axes)]:
        u, expected = whole(shape, kernel.dtype, low, high + 1), np.ones(shape, kernel.dtype)
        kernel.run(u, expected)
        for layout in Layout:
            out = np.ones_like(u)
            Kernels(*module_of(seed), layout)[kernel.name](u, out)
            assert_array_equal(out, expected, f"{shape}, {layout.value}")
