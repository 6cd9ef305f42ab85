"""Random programs give what a plain evaluation of their trees gives, and fault exactly when it does."""

import random
from functools import partial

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
        shape = [scope[extent.name] for extent in array.extents]
        scope[array.name] = program_tree.Array(shape, partial(random_value, rng, array.type, edge_rate))
    return scope


def arrays_in(scope, tree):
    def to_numpy(elements, type):
        return np.array(list(elements.values()), DTYPE[type]).reshape(elements.shape)

    return {array.name: to_numpy(scope[array.name], array.type) for array in tree.arrays}


def evaluate(scope, tree):
    """Gives the arrays afterwards, or None where a fault is due."""
    try:
        tree.run(scope)
    except program_tree.Fault:
        return None
    return arrays_in(scope, tree)


def check(kernels, name, scalars, before, expected):
    arrays = {parameter: array.copy() for parameter, array in before.items()}
    if expected is None:
        with pytest.raises(kernelc.Fault):
            kernels[name](*scalars, *arrays.values())
        return
    kernels[name](*scalars, *arrays.values())
    for parameter, array in arrays.items():
        np.testing.assert_array_equal(array, expected[parameter], f"'{parameter}', {kernels.layout.value}")


def test_program(seed):
    tree, rng = program(seed), random.Random(seed)
    print(tree)  # pytest shows it if the test fails.
    for extents in EXTENTS[len(tree.axes)]:
        scope = random_scope(rng, tree, extents)
        scalars, before = [scalar.evaluate(scope) for scalar in tree.scalars], arrays_in(scope, tree)
        expected = evaluate(scope, tree)
        for layout in Layout:
            check(Kernels(*module_of(seed), layout), tree.name, scalars, before, expected)
