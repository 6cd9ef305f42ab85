"""Random tile kernels, each with its meaning in NumPy. Tiles hold i32s, which wrap alike in both."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from textwrap import indent

import numpy as np

QUICK_SEEDS = 8
SEEDS_PER_MODULE = 4
VARIABLES = 2
MOST_ELEMENTS = 700
FEW_ELEMENTS = 24  # On a GPU, several such programs share a warp.
EXTENTS = (1, 2, 3, 4, 5, 7, 8, 13, 16, 31, 32, 33, 64, 70, 128, 150)
PRELUDE = """\
fn latest(a: i32, b: i32) -> i32 { return b % 3 != 0 ? b : a; }
fn ones(x: i32, most: i32) -> i32 {
    var count = 0;
    while count < most && (x >> count) & 1 == 1 { count += 1; }
    return count;
}
"""


@dataclass
class Code:
    """An expression or statements. `run` takes the variables by name."""

    text: str
    run: Callable


def combine(template, function, *parts):
    return Code(
        template.format(*(part.text for part in parts)),
        lambda env: np.asarray(function(*(part.run(env) for part in parts))).astype("i4"),
    )


def commas(items):
    return ", ".join(map(str, items))


def replaced(shape, axis, *extents):
    return (*shape[:axis], *extents, *shape[axis + 1 :])


def window(row, offset, length, fill):
    positions = offset + np.arange(length)
    return np.where((positions >= 0) & (positions < len(row)), row[positions % len(row)], fill)


def scan_latest(tile, axis):
    positions = np.indices(tile.shape)[axis]
    return np.take_along_axis(tile, np.maximum.accumulate(np.where(tile % 3 != 0, positions, 0), axis), axis)


def scatter_add(tile, positions, values):
    result = tile.copy()
    np.add.at(result, positions, np.broadcast_to(values, positions.shape))  # It misreads values of a lower rank.
    return result


PER_ELEMENT = {
    "({} + {})": np.add,
    "({} - {})": np.subtract,
    "({} * {})": np.multiply,
    "({} ^ {})": np.bitwise_xor,
    "max({}, {})": np.maximum,
    "i32({} < {})": np.less,
    "floordiv({}, {} & 7 | 1)": lambda a, b: a // (b & 7 | 1),
    "i32(f32({} & 63) * f32({} & 63))": lambda a, b: (a & 63) * (b & 63),
    "map(ones, {}, {} & 3)": lambda x, most: np.minimum(most & 3, sum((~x & mask) == 0 for mask in (1, 3, 7))),
}
# The first `{}` is the tile, and the second the labelled arguments.
REDUCTIONS = {
    "sum({}{})": np.sum,
    "prod({} | 1{})": lambda tile, **how: np.prod(tile | 1, **how),
    "min({}{})": np.min,
    "max({}{})": np.max,
    "argmin({} & 7{})": lambda tile, **how: np.argmin(tile & 7, **how),
    "argmax({} & 7{})": lambda tile, **how: np.argmax(tile & 7, **how),
    "i32(any({} & 15 == 0{}))": lambda tile, **how: np.any(tile & 15 == 0, **how),
    "i32(all({} & 15 != 0{}))": lambda tile, **how: np.all(tile & 15 != 0, **how),
    "i32(sum(f32({} & 255){}))": lambda tile, **how: np.sum(tile & 255, **how),
}
SCANS = {
    "cumsum({}{})": np.cumsum,
    "scan(latest, {}{})": scan_latest,
    "sort({}{})": np.sort,
    "argsort({} & 15{})": lambda tile, axis: np.argsort(tile & 15, axis, kind="stable"),
}


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.most = FEW_ELEMENTS if seed % 3 == 2 else MOST_ELEMENTS
        self.tiles = {}
        self.scalars = ["p", "steps"]

    def extent(self, others):
        """One that keeps a tile small, whose other axes have these extents."""
        return self.random.choice([size for size in EXTENTS if size == 1 or size * math.prod(others) <= self.most])

    def shape(self):
        shape = []
        for _ in range(self.random.choice((1, 1, 2, 2, 2, 3, 4))):
            shape.insert(self.random.randint(0, len(shape)), self.extent(shape))
        return tuple(shape)

    def scalar(self, depth):
        if depth > 0 and self.random.random() < 0.5:
            template, function = self.random.choice(list(REDUCTIONS.items()))
            return combine(template.format("{}", ""), function, self.tile(self.near_shape(), depth - 1))
        name = self.random.choice(self.scalars)
        return Code(name, lambda env: np.int32(env[name]))

    def near_shape(self):
        return self.random.choice(list(self.tiles.values())) if self.tiles else self.shape()

    def indices(self, code, extent):
        return combine(f"mod({{}}, {extent})", lambda value: value % extent, code)

    def broadcastable(self, shape, depth):
        """A scalar, or a tile that broadcasts to the shape."""
        kept = shape[self.random.randint(0, len(shape)) :]
        kept = tuple(extent if self.random.random() < 0.7 else 1 for extent in kept)
        return self.tile(kept, depth) if kept else self.scalar(depth)

    def tile(self, shape, depth):
        if depth <= 0:
            return self.leaf(shape)
        makers = [self.per_element] * 3 + [self.where, self.along_axis, self.transposed, self.sliced, self.gathered]
        makers += [self.reduced] * 2 * (len(shape) < 4)
        makers += {1: [self.picked, self.scattered], 2: [self.picked, self.product, self.product]}.get(len(shape), [])
        return self.random.choice(makers)(shape, depth - 1)

    def leaf(self, shape):
        """The leading elements of a variable, or else a window of the input."""
        size = math.prod(shape)
        names = [name for name, own in self.tiles.items() if math.prod(own) >= size]
        if names and self.random.random() < 0.7:
            name = self.random.choice(names)
            if self.tiles[name] == shape:
                return Code(name, lambda env: env[name])
            text = f"reshape<{math.prod(self.tiles[name])}>({name})[..{size}]"
            flat = Code(text, lambda env: env[name].ravel()[:size])
        else:
            offset, fill = self.random.randint(-5, 40), self.random.randint(-9, 9)
            text = f"load<{size}>(a[p], {offset}, fill: {fill})"
            flat = Code(text, lambda env: window(env["a"], offset, size, fill).astype("i4"))
        return combine(f"reshape<{commas(shape)}>({{}})", lambda tile: tile.reshape(shape), flat)

    def per_element(self, shape, depth):
        operands = [self.tile(shape, depth), self.broadcastable(shape, depth - 1)]
        self.random.shuffle(operands)
        return combine(*self.random.choice(list(PER_ELEMENT.items())), *operands)

    def where(self, shape, depth):
        operands = self.broadcastable(shape, 0), self.tile(shape, depth), self.broadcastable(shape, 0)
        return combine("where({} & 1 == 0, {}, {})", lambda mask, a, b: np.where(mask & 1 == 0, a, b), *operands)

    def along_axis(self, shape, depth):
        axis = self.random.randrange(len(shape))
        template, function = self.random.choice(list(SCANS.items()))
        text = template.format("{}", f", axis: {axis}")
        return combine(text, lambda tile: function(tile, axis), self.tile(shape, depth))

    def reduced(self, shape, depth):
        keep = 1 in shape
        axis = shape.index(1) if keep else self.random.randint(0, len(shape))
        source = (*shape[:axis], self.extent(shape), *shape[axis + keep :])
        template, function = self.random.choice(list(REDUCTIONS.items()))
        text = template.format("{}", f", axis: {axis}, keep: {str(keep).lower()}")
        return combine(text, lambda tile: function(tile, axis=axis, keepdims=keep), self.tile(source, depth))

    def transposed(self, shape, depth):
        return combine("transpose({})", np.transpose, self.tile(shape[::-1], depth))

    def sliced(self, shape, depth):
        axis, start = self.random.randrange(len(shape)), self.random.randint(0, 2)
        end = start + shape[axis]
        source = self.tile(replaced(shape, axis, end + self.random.randint(0, 1)), depth)
        return combine(f"{{}}[{'.., ' * axis}{start}..{end}]", lambda tile: tile.take(range(start, end), axis), source)

    def picked(self, shape, depth):
        source = replaced(shape, 0, self.extent(shape[1:]))
        positions = self.indices(self.tile(shape[:1], 0), source[0])
        return combine("{}[{}]", lambda tile, k: tile[k], self.tile(source, depth), positions)

    def gathered(self, shape, depth):
        axis = self.random.randrange(len(shape))
        source = replaced(shape, axis, self.extent(replaced(shape, axis)))
        operands = self.tile(source, depth), self.indices(self.tile(shape, 0), source[axis])
        return combine(f"gather({{}}, {{}}, axis: {axis})", lambda t, k: np.take_along_axis(t, k, axis), *operands)

    def scattered(self, shape, depth):
        many = self.near_shape()
        operands = self.tile(shape, depth), self.indices(self.tile(many, 0), shape[0]), self.broadcastable(many, 0)
        return combine("scatter_add({}, {}, {})", scatter_add, *operands)

    def product(self, shape, depth):
        inner, kind = self.extent([max(shape)]), self.random.choice(("f16", "bf16", "f32", "f64", "i8", "i32"))
        operands = self.tile((shape[0], inner), depth), self.tile((inner, shape[1]), 0)
        text = f"i32({kind}({{}} & 15) @ {kind}(({{}} & 15) - 8))"
        return combine(text, lambda a, b: (a & 15) @ ((b & 15) - 8), *operands)

    def assignment(self, name, value):
        return Code(f"{name} = {value.text};\n", lambda env: env.update({name: value.run(env)}))

    def assign_whole(self):
        name, shape = self.random.choice(list(self.tiles.items()))
        return self.assignment(name, combine("{} + {}", np.add, Code(name, lambda env: env[name]), self.tile(shape, 2)))

    def assign_part(self):
        name, shape = self.random.choice(list(self.tiles.items()))
        selectors, part = [], []
        for extent in shape[: self.random.randint(1, len(shape))]:
            if self.random.random() < 0.5:
                selectors.append(self.indices(self.scalar(0), extent))
            else:
                start, end = sorted(self.random.sample(range(extent + 1), 2))
                selectors.append(Code(f"{start}..{end}", lambda _, bounds=(start, end): slice(*bounds)))
                part.append(end - start)
        value, adds = self.broadcastable((*part, *shape[len(selectors) :]), 1), self.random.random() < 0.5

        def run(env):
            tile, at = env[name].copy(), tuple(selector.run(env) for selector in selectors)
            tile[at] = np.add(tile[at], value.run(env)) if adds else value.run(env)
            env[name] = tile

        return Code(f"{name}[{commas(s.text for s in selectors)}] {'+=' if adds else '='} {value.text};\n", run)

    def count(self):
        positions = self.indices(self.tile(self.near_shape(), 0), 5)
        return Code(f"counts[{positions.text}] += 1;\n", lambda env: np.add.at(env["counts"], positions.run(env), 1))

    def branch(self, depth):
        condition, sides = self.scalar(1), (self.statement(depth), self.statement(0))
        taken, other = (indent(side.text, "    ") for side in sides)
        text = f"if {condition.text} & 1 == 0 {{\n{taken}}} else {{\n{other}}}\n"
        return Code(text, lambda env: sides[condition.run(env) & 1].run(env))

    def loop(self, depth):
        counter = f"s{len(self.scalars)}"
        self.scalars.append(counter)
        body, stop = self.statement(depth), self.scalar(1) if self.random.random() < 0.3 else None
        self.scalars.pop()

        def run(env):
            for trip in range(env["steps"]):
                env[counter] = trip
                body.run(env)
                if stop and stop.run(env) & 3 == 2:
                    break

        text = body.text + (f"if {stop.text} & 3 == 2 {{ break; }}\n" if stop else "")
        return Code(f"for {counter} in steps {{\n{indent(text, '    ')}}}\n", run)

    def statement(self, depth):
        if depth > 0 and self.random.random() < 0.6:
            return self.random.choice((self.branch, self.loop, self.loop))(depth - 1)
        return self.random.choice([self.assign_whole] * 4 + [self.assign_part] * 2 + [self.count])()

    def declaration(self, name):
        shape = self.shape()
        code = self.assignment(name, self.tile(shape, 1))
        self.tiles[name] = shape
        return Code(f"var {code.text}", code.run)

    def output(self, number, name):
        size = math.prod(self.tiles[name])
        text = f"store(out[p, {number}], reshape<{size}>({name}));\n"
        return Code(text, lambda env: np.copyto(env["out"][number, :size], env[name].ravel()))


class Program:
    def __init__(self, seed):
        generator = Generator(seed)
        self.name = f"tiles{seed}"
        self.statements = [generator.declaration(f"t{number}") for number in range(VARIABLES)]
        self.statements += [generator.statement(depth) for depth in (2, 0)]
        self.statements += [generator.output(number, name) for number, name in enumerate(generator.tiles)]
        body = "let steps = trips[p];\n" + "".join(statement.text for statement in self.statements)
        parameters = f"a: i32[n, _], trips: i32[n], out: mut i32[n, {VARIABLES}, _], counts: mut i32[5]"
        self.text = f"tile kernel {self.name}({parameters}) for p in n {{\n{indent(body, '    ')}}}\n"

    def run(self, a, trips, out, counts):
        for p, steps in enumerate(trips):
            env = {"p": p, "steps": steps, "a": a[p], "out": out[p], "counts": counts}
            for statement in self.statements:
                statement.run(env)


program = cache(Program)


def module_of(seed):
    """The name and the source of the module that holds the seed's program."""
    first = seed - seed % SEEDS_PER_MODULE
    return f"random_tiles{first}", PRELUDE + "".join(program(first + offset).text for offset in range(SEEDS_PER_MODULE))
