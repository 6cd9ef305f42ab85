"""Repeatable inputs."""

import numpy as np

# Around the lanes of each instruction set, a warp, a block, and a block whose threads take four points each.
LENGTHS = (1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 255, 256, 257, 1023, 1024, 1025)
# Enough points for several CPU tasks and many blocks.
LONG = 150_001
SHAPES = ((1, 1), (1, 40), (40, 1), (3, 3), (5, 4), (7, 17), (8, 32), (9, 33), (17, 128), (11, 131), (301, 260))


def whole(shape, dtype="i4", low=-9, high=10, seed=0):
    """Whole numbers from low up to high, whose sums and products are exact in floats as well."""
    return np.random.default_rng(seed).integers(low, high, shape).astype(dtype)


def pairs(values, dtype):
    """Two arrays that hold every pair of the values."""
    values = np.array(values, dtype)
    return np.repeat(values, len(values)), np.tile(values, len(values))


def signs(*shape, seed=0):
    """Half floats of -1, 0 and 1, whose products stay exact even as half floats."""
    return whole(shape, "f2", -1, 2, seed=seed)


def product(a, b):
    return a.astype("f4") @ b.astype("f4")


def weighed_indices(shape):
    """For each element: its last index, plus three times the one before, and so on."""
    return sum(3**place * index for place, index in enumerate(reversed(np.indices(shape, sparse=True))))
