"""What sampling means, in NumPy and f64."""

import itertools
import re
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class TextureType:
    dtype: np.dtype
    channels: int
    options: frozenset

    @property
    def rounds_weights_on_gpu(self):
        return not self.options & {"nearest", "precise"}


def types_in(source, kernel):
    """Of the kernel's texture parameters, whose texels must be spelled `T` or `vec<T, N>`."""
    signature = source.partition(f"kernel {kernel}(")[2].partition("{")[0]
    found = re.findall(r"texture<(?:vec<)?([fiu])(\d+)(?:, (\d)>)?([\w, ]*)>", signature)
    return [
        TextureType(np.dtype(f"{kind}{int(bits) // 8}"), int(channels or 1), frozenset(re.findall(r"\w+", options)))
        for kind, bits, channels, options in found
    ]


def as_floats(texels):
    return np.maximum(texels / np.iinfo(texels.dtype).max, -1) if texels.dtype.kind in "iu" else texels.astype("f8")


def _fetch(values, index, mode):
    """`index` has a row of whole floats for each texel, x last."""
    size = np.array(values.shape[: index.shape[1]])
    if mode == "wrap":
        index = index % size
    if mode == "mirror":
        index = np.minimum(index % (2 * size), 2 * size - 1 - index % (2 * size))
    inside = index.clip(0, size - 1)
    found = values[tuple(inside.astype(int).T)].reshape(len(index), -1)
    return found * (inside == index).all(1, keepdims=True) if mode == "border" else found


def sample(texels, at, *options):
    """`at` has a row of coordinates for each sample, x first. So has the result, of channels."""
    values, mode = as_floats(texels), next(iter({"wrap", "mirror", "border"} & set(options)), "clamp")
    at = np.array(at, "f8").reshape(len(at), -1)[:, ::-1]
    if "normalized" in options:
        at *= values.shape[: at.shape[1]]
    if "nearest" in options:
        return _fetch(values, np.floor(at), mode)
    low = np.floor(at - 0.5)
    part = at - 0.5 - low
    return sum(
        np.where(corner, part, 1 - part).prod(1, keepdims=True) * _fetch(values, low + corner, mode)
        for corner in itertools.product((0, 1), repeat=at.shape[1])
    )
