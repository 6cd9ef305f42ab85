"""Box filters reach each point, however much is left over at the ends of the grid."""

import numpy as np
from numpy.testing import assert_array_equal
from samples import whole

# A GPU runs rows of 203 points in bands: in one, and in several for the last shape.
SHAPES = [
    (1, 1),
    (3, 3),
    (7, 2),
    (8, 4),
    (9, 32),
    (13, 1031),
    (6, 1040),
    (71, 208),
    *((h, 203) for h in (64, 65, 68, 69, 71, 33_001)),
]


def blurred(image, columns):
    (h, w), reach = image.shape[:2], columns // 2
    padded = np.pad(image.astype("i4"), [(1, 1), (reach, reach), (0, 0)][: image.ndim], "edge")
    return sum((dy + 3 * dx + 1) * padded[dy : dy + h, dx : dx + w] for dy, dx in np.ndindex(3, columns))


def test_bytes(m):
    for shape in SHAPES:
        image, out = whole(shape, "u1", 0, 256), np.zeros(shape, "u1")
        m.blur(image, out)
        assert_array_equal(out, blurred(image, 5).astype("u1"))


def test_a_range_leaves_the_border_alone(m):
    for shape in SHAPES:
        image, out = whole((2, *shape), "u1", 0, 256), np.ones((2, *shape), "u1")
        expected = out.copy()
        expected[:, 1:-1, 1:-1] = [blurred(plane, 3)[1:-1, 1:-1].astype("u1") for plane in image]
        m.blur_within(image, out)
        assert_array_equal(out, expected)


def test_several_channels(m):
    for shape in SHAPES[:-1]:
        image, out = whole((*shape, 3), "f4"), np.zeros((*shape, 3), "f4")
        m.blur_colours(image, out)
        assert_array_equal(out, blurred(image, 3))


def test_an_update_happens_once(m):
    for shape in SHAPES:
        image, out = whole(shape, "u1", 0, 256), np.ones(shape, "u1")
        m.add_blur(image, out)
        assert_array_equal(out, (1 + blurred(image, 3)).astype("u1"))
