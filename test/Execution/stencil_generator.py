"""Random stencils, with the borders that people write, and their meaning in NumPy."""

import random
from functools import cache

import numpy as np

QUICK_SEEDS = 6
SEEDS_PER_MODULE = 3

# For an index `i` that may lie a little outside `0..n`: a spelling of where it then points, and its meaning.
BORDERS = {
    "clamp({i}, 0, {n} - 1)": lambda i, n: np.clip(i, 0, n - 1),
    "min({n} - 1, max({i}, 0))": lambda i, n: np.clip(i, 0, n - 1),
    "clamp({i}, 1, {n} - 2)": lambda i, n: np.clip(i, 1, n - 2),
    "mod({i}, {n})": np.mod,
    "({i} + {n}) % {n}": np.mod,
    "(({i}) % {n} + {n}) % {n}": np.mod,
    "({i} < 0 ? {i} + {n} : {i} >= {n} ? {i} - {n} : {i})": np.mod,
    "(0 > {i} ? -({i}) : {n} <= {i} ? 2 * {n} - 2 - ({i}) : {i})": lambda i, n: n - 1 - abs(n - 1 - abs(i)),
    "({i} <= 0 ? 2 : {i} >= {n} - 1 ? 1 : {i})": lambda i, n: np.where(i <= 0, 2, np.where(i >= n - 1, 1, i)),
}


class Axis:
    """It has a border, or else keeps `reach` points away from its ends, by its range or by a test."""

    def __init__(self, rng, index, extent):
        self.index, self.extent, self.reach = index, extent, rng.choice((1, 1, 2))
        self.kind = rng.choice(("border", "border", "range", "test"))
        self.border = rng.choice(list(BORDERS)) if self.kind == "border" else "{i}"
        self.margin = rng.choice((0, 0, 0, 1)) if self.kind == "border" else self.reach

    def range_text(self):
        is_whole = self.kind == "test" or not self.margin
        return f"{self.index} in " + (self.extent if is_whole else f"{self.margin}..{self.extent} - {self.margin}")

    def test_text(self):
        return f"{self.index} >= {self.margin} && {self.index} < {self.extent} - {self.margin}"

    def index_text(self, step):
        return self.border.format(i=f"{self.index} + {step}", n=self.extent) if step else self.index

    def indices(self, step, n):
        moved = np.arange(self.margin, n - self.margin) + step
        return BORDERS[self.border](moved, n) if step and self.kind == "border" else moved


class Stencil:
    """`out` is replaced by, or with `updates` gains, a weighted sum of the neighbours in `u`, perhaps times `scale`
    or times the neighbour at `partner`."""

    def __init__(self, seed):
        rng = random.Random(seed)
        self.name, self.dtype, self.updates = f"stencil{seed}", rng.choice(("f4", "f4", "f8")), rng.random() < 0.25
        self.axes = [Axis(rng, *names) for names in (("z", "d"), ("y", "h"), ("x", "w"))[rng.randrange(2) :]]
        steps = [tuple(rng.randint(-axis.reach, axis.reach) for axis in self.axes) for _ in range(rng.randint(3, 12))]
        self.taps = {tap: rng.randint(1, 4) for tap in steps}
        self.is_scaled = rng.random() < 0.3
        self.partner = steps[-1] if seed % 2 and not self.is_scaled else None
        if self.partner:
            self.taps = dict(list(self.taps.items())[:4])

        def element(tap):
            return ", ".join(axis.index_text(step) for axis, step in zip(self.axes, tap, strict=True))

        total = " + ".join(f"{weight}.0 * u[{element(tap)}]" for tap, weight in self.taps.items())
        target = f"out[{element((0,) * len(self.axes))}] {'+=' if self.updates else '='}"
        if self.partner:
            total = f"u[{element(self.partner)}] * ({total})"
        body = f"{target} scale[] * ({total});" if self.is_scaled else f"{target} {total};"
        if tests := " && ".join(axis.test_text() for axis in self.axes if axis.kind == "test"):
            body = rng.choice((f"if {tests} {{ {body} }}", f"if !({tests}) {{ return; }}\n    {body}"))
        scalar = {"f4": "f32", "f8": "f64"}[self.dtype]
        array = f"{scalar}[{', '.join(axis.extent for axis in self.axes)}]"
        grid = ", ".join(axis.range_text() for axis in self.axes)
        parameters = f"u: {array}, scale: {scalar}[], out: mut {array}"
        self.text = f"@grad\nkernel {self.name}({parameters}) for {grid} {{\n    {body}\n}}\n"

    def neighbours(self, tap, shape):
        return np.ix_(*(axis.indices(step, n) for axis, step, n in zip(self.axes, tap, shape, strict=True)))

    def vjp(self, u, scale, out, adj_u, adj_scale, adj_out):
        own, factor = self.neighbours((0,) * u.ndim, u.shape), scale if self.is_scaled else 1
        total = sum(weight * u[self.neighbours(tap, u.shape)] for tap, weight in self.taps.items())
        if self.partner:
            factor = u[self.neighbours(self.partner, u.shape)]
            np.add.at(adj_u, self.neighbours(self.partner, u.shape), total * adj_out[own])
        out[own] = self.updates * out[own] + factor * total
        for tap, weight in self.taps.items():
            np.add.at(adj_u, self.neighbours(tap, u.shape), factor * weight * adj_out[own])
        adj_scale += self.is_scaled * (total * adj_out[own]).sum()
        adj_out[own] *= self.updates


stencil = cache(Stencil)


def module_of(seed):
    """The name and the source of the module that holds the seed's stencil."""
    first = seed - seed % SEEDS_PER_MODULE
    return f"random_stencils{first}", "".join(stencil(first + offset).text for offset in range(SEEDS_PER_MODULE))
