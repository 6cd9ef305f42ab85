"""Random programs give what a plain evaluation of their trees gives, and fault exactly when it does."""

import random

import kernelc
import numpy as np
import program_tree
import pytest
from arithmetic import DTYPE, edges
from harness import Kernels, Layout
from program_generator import FLOAT_LIMIT, FLOATS, module_of, program

# Rows, columns and the table's length. A grid of one axis has only columns.
EXTENTS = {1: ((1, 5, 9), (1, 16, 1), (1, 37, 4), (1, 132, 7)), 2: ((5, 5, 9), (1, 16, 1), (6, 21, 4), (5, 36, 7))}


def random_value(rng, type, edge_rate):
    if type in FLOATS:
        return rng.randint(-2 * FLOAT_LIMIT, 2 * FLOAT_LIMIT) / 2
    return rng.choice(edges(type)) if rng.random() < edge_rate else rng.randint(0, 9)


def random_scope(rng, tree, extents):
    scope = dict(zip("hwm", extents, strict=True))
    edge_rate = rng.choice((0, 0.1, 0.7))
    for scalar in tree.scalars:
        scope[scalar.name] = random_value(rng, scalar.type, edge_rate)
    for array in tree.arrays:
        values = scope[array.name] = np.zeros([scope[extent.name] for extent in array.extents], object)
        values.flat = [random_value(rng, array.type, edge_rate) for _ in range(values.size)]
    return scope


def arrays_in(scope, tree):
    return {array.name: scope[array.name].astype(DTYPE[array.type]) for array in tree.arrays}


def expected_arrays(scope, tree):
    """None where a fault is due."""
    scope = {name: value.copy() if isinstance(value, np.ndarray) else value for name, value in scope.items()}
    try:
        tree.run(scope)
    except program_tree.Fault:
        return None
    return arrays_in(scope, tree)


def check(kernels, tree, scope, expected):
    arrays = arrays_in(scope, tree)
    arguments = [*(scope[scalar.name] for scalar in tree.scalars), *arrays.values()]
    if expected is None:
        with pytest.raises(kernelc.Fault):
            kernels[tree.name](*arguments)
        return
    kernels[tree.name](*arguments)
    for name, array in arrays.items():
        np.testing.assert_array_equal(array, expected[name], f"'{name}', {kernels.layout.value}")


def test_program(seed):
    tree, rng = program(seed), random.Random(seed)
    print(tree)  # pytest shows it if the test fails.
    for extents in EXTENTS[len(tree.axes)]:
        scope = random_scope(rng, tree, extents)
        expected = expected_arrays(scope, tree)
        for layout in Layout:
            check(Kernels(*module_of(seed), layout), tree, scope, expected)
