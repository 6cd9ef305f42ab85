"""Random stencils on narrow elements, with the tests for a border that people write, and their meaning in NumPy."""

import random
from functools import cache

import numpy as np
from stencil_generator import Axis

QUICK_SEEDS = 6
SEEDS_PER_MODULE = 3

# The element, and the type that sums are made in.
TYPES = (
    ("u8", "i32"),
    ("i8", "f32"),
    ("f16", "f16"),
    ("i16", "i32"),
    ("u16", "f32"),
    ("i8", "i32"),
    ("u8", "f32"),
    ("f16", "f32"),
    ("i16", "f32"),
    ("u16", "i32"),
)
# Each keeps an index `i` at least `r` away from the ends of `0..n`.
INSIDE = (
    "{i} >= {r} && {i} < {n} - {r}",
    "{i} - {r} >= 0 && {i} + {r} < {n}",
    "{r} - 1 < {i} && {n} - {r} - 1 >= {i}",
    "!({i} < {r} || {i} + {r} >= {n})",
)
# Each leaves out a few more points, and means the same to Python.
HOLES = ("{i} != 0", "{i} != 3", "{i} > 4", "{i} != {n} - 1", "{i} != {n} - 4", "{i} + 5 <= {n}", "{i} - 17 != 0")


class Filter:
    """Where its tests hold, `out` becomes an eighth of a sum of neighbours in `u`. With `copies`, the rest is `u`."""

    def __init__(self, seed):
        rng = random.Random(seed)
        self.name, (element, self.sum_type) = f"filter{seed}", TYPES[seed % len(TYPES)]
        self.dtype = np.dtype(f"{element[0]}{int(element[1:]) // 8}")
        self.axes = [Axis(rng, *names) for names in (("z", "d"), ("y", "h"), ("x", "w"))[rng.randrange(2) :]]
        for axis in self.axes:
            if axis.kind == "range" and rng.random() < 0.6:
                axis.kind = "test"
        self.taps = [
            tuple(rng.randint(-axis.reach, axis.reach) for axis in self.axes) for _ in range(rng.randint(2, 8))
        ]
        self.holes = {axis: rng.choice(HOLES) for axis in self.axes if rng.random() < 0.3}
        self.copies, self.tests_data = rng.random() < 0.6, rng.random() < 0.2

        def load(tap):
            return f"u[{', '.join(axis.index_text(step) for axis, step in zip(self.axes, tap, strict=True))}]"

        tests = [
            rng.choice(INSIDE).format(i=axis.index, n=axis.extent, r=axis.margin)
            for axis in self.axes
            if axis.kind == "test"
        ]
        rng.shuffle(tests)
        tests += [f"{load(self.taps[0])} > 9"] * self.tests_data
        tests += [hole.format(i=axis.index, n=axis.extent) for axis, hole in self.holes.items()]
        own = ", ".join(axis.index for axis in self.axes)
        total = " + ".join(f"{self.sum_type}({load(tap)})" for tap in self.taps)
        body = f"out[{own}] = {element}(({total}) {'>> 3' if self.sum_type == 'i32' else '* 0.125'});"
        if tests:
            body = f"if {' && '.join(tests)} {{ {body} }}" + f" else {{ out[{own}] = u[{own}]; }}" * self.copies
        array = f"{element}[{', '.join(axis.extent for axis in self.axes)}]"
        grid = ", ".join(axis.range_text() for axis in self.axes)
        self.text = f"kernel {self.name}(u: {array}, out: mut {array}) for {grid} {{\n    {body}\n}}\n"

    def run(self, u, out):
        def neighbours(tap):
            return np.ix_(*(axis.indices(step, n) for axis, step, n in zip(self.axes, tap, u.shape, strict=True)))

        if self.copies:
            ranges = tuple(
                slice(None) if axis.kind == "test" else slice(axis.margin, n - axis.margin)
                for axis, n in zip(self.axes, u.shape, strict=True)
            )
            out[ranges] = u[ranges]
        own = neighbours((0,) * u.ndim)
        holds = u[neighbours(self.taps[0])] > 9 if self.tests_data else True
        for axis, i, n in zip(self.axes, own, u.shape, strict=True):
            holds = holds & eval(self.holes.get(axis, "True").format(i="i", n=n), {"i": i})
        total = sum(u[neighbours(tap)].astype(f"{self.sum_type[0]}{int(self.sum_type[1:]) // 8}") for tap in self.taps)
        result = total >> 3 if self.sum_type == "i32" else total * total.dtype.type(0.125)
        out[own] = np.where(holds, result.astype(self.dtype), out[own])


random_filter = cache(Filter)


def module_of(seed):
    """The name and the source of the module that holds the seed's filter."""
    first = seed - seed % SEEDS_PER_MODULE
    return f"random_filters{first}", "".join(random_filter(first + offset).text for offset in range(SEEDS_PER_MODULE))
