"""Makes a random program from a seed. Every program ends, has no races, and rounds no float."""

import random
from dataclasses import dataclass, field, replace
from functools import cache, reduce
from itertools import count

import program_tree as tree
from arithmetic import COMPARISONS, DIVISIONS, INTEGERS, edges
from program_tree import Assignment, Block, Condition, Conversion, Element, Name, Number, Operation

QUICK_SEEDS = 16
SEEDS_PER_MODULE = 4

# A stored float is a multiple of 1/2 up to this size, so that a product of four is exact in f32.
FLOAT_LIMIT = 16
FLOATS = ("f32", "f64")
TYPES = (*INTEGERS, *FLOATS, *["i32"] * 6)
TABLE_LENGTH = Name("i32", "m")


@dataclass
class Context:
    """What the code at one place may use."""

    values: list
    variables: list = field(default_factory=list)
    local_arrays: list = field(default_factory=list)
    loop_depth: int = 0
    result_type: str | None = None  # Of the enclosing function; None in the kernel.

    def inner(self, *values, loops=0):
        return replace(
            self,
            values=[*self.values, *values],
            variables=list(self.variables),
            local_arrays=list(self.local_arrays),
            loop_depth=self.loop_depth + loops,
        )


def i32(value):
    return Number("i32", value)


def convert(value, type):
    if value.type == type:
        return value
    if type in FLOATS and value.type in INTEGERS:
        value = Operation("%", value, Number(value.type, FLOAT_LIMIT))
    return Conversion(type, value)


def storable(value):
    if value.type not in FLOATS:
        return value
    limits = Number(value.type, -FLOAT_LIMIT), Number(value.type, FLOAT_LIMIT)
    return Operation("clamp", Operation("floor", value), *limits)


class Expressions:
    """Makes the expressions of one kernel, and its parameters."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        # How often an index or a divisor goes without its guard. Most programs never fault.
        self.risk = self.pick((0, 0, 0.04, 0.12))
        names = self.pick(([("x", "w")], [("y", "h"), ("x", "w")]))
        self.axes = [tree.Axis(Name("i32", i), Name("i32", n), self.pick((0, 0, 1, 2))) for i, n in names]
        self.extents = [axis.extent for axis in self.axes]
        self.inputs = [tree.ArrayParameter(self.pick(TYPES), name, self.extents) for name in "ab"]
        self.table = tree.ArrayParameter(self.pick(TYPES), "table", [TABLE_LENGTH])
        self.own = tree.ArrayParameter(self.pick(INTEGERS), "own", self.extents, is_output=True)
        self.functions = []
        self.mirrored = {name for name in ("a", "own", "digest") if self.chance(0.25)}

    def chance(self, probability):
        return self.random.random() < probability

    def weighted(self, weights):
        return self.random.choices(list(weights), list(weights.values()))[0]

    def own_element(self, array):
        indices = [axis.index for axis in self.axes]
        if array.name in self.mirrored:
            indices[-1] = Operation("-", Operation("-", self.extents[-1], i32(1)), indices[-1])
        return Element(array.type, array.name, indices)

    def number(self, type):
        if type in FLOATS:
            return Number(type, self.random.randint(-2 * FLOAT_LIMIT, 2 * FLOAT_LIMIT) / 2)
        return Number(type, self.pick(edges(type)) if self.chance(0.3) else self.random.randint(0, 9))

    def expression(self, context, type, depth=2):
        if depth == 0 or self.chance(0.15):
            return self.leaf(context, type)
        makers = {self.operation: 10, self.load: 5, self.choice: 2, self.conversion: 2}
        if type in INTEGERS:
            makers[self.division] = 2
        if self.functions:
            makers[self.call] = 1
        return convert(self.weighted(makers)(context, type, depth - 1), type)

    def leaf(self, context, type):
        if self.chance(0.2):
            return self.number(type)
        matching = [value for value in context.values if value.type == type]
        return convert(self.pick(matching if matching and self.chance(0.6) else context.values), type)

    def operation(self, context, type, depth):
        unary, binary = ["negate", "abs"], ["+", "+", "-", "*", "min", "max"]
        unary += ["round"] if type in FLOATS else ["~", "popcount", "clz", "ctz", "sign"]
        binary += [] if type in FLOATS else ["&", "|", "^", "<<", ">>"]
        names, arity = (unary, 1) if self.chance(0.15) else (binary, 2)
        return Operation(self.pick(names), *(self.expression(context, type, depth) for _ in range(arity)))

    def division(self, context, type, depth):
        dividend, divisor = self.expression(context, type, depth), self.expression(context, type, depth)
        name, zero = self.pick(DIVISIONS), Number(type, 0)
        if self.chance(0.5) or isinstance(divisor, Number):
            return Operation(name, dividend, Number(type, self.number(type).value or 1))
        if self.chance(0.4):
            return Operation(name, dividend, Operation("|", divisor, Number(type, 1)))
        result = Operation(name, dividend, divisor)
        return result if self.chance(self.risk) else tree.Choice(type, Condition("!=", divisor, zero), result, zero)

    def choice(self, context, type, depth):
        sides = [self.expression(context, type, depth) for _ in range(2)]
        return tree.Choice(type, self.condition(context, depth), *sides)

    def conversion(self, context, type, depth):
        if type in INTEGERS and self.chance(0.2):
            return self.condition(context, depth)
        return self.expression(context, self.pick(TYPES), depth)

    def call(self, context, type, depth):
        function = self.pick(self.functions)
        arguments = [storable(self.expression(context, parameter.type, depth)) for parameter in function.parameters]
        return tree.Call(function.type, function, arguments)

    def condition(self, context, depth=1):
        if depth > 0 and self.chance(0.3):
            both = Condition(self.pick(("&&", "||")), *(self.condition(context, depth - 1) for _ in range(2)))
            return tree.Not(both) if self.chance(0.2) else both
        left = self.pick(context.values)
        if self.chance(0.3):
            bits = Operation("&", convert(left, "i32"), i32(self.pick((1, 2, 3, 5))))
            return Condition(self.pick(("==", "!=")), bits, i32(0))
        right = self.expression(context, left.type, depth)
        return Condition(self.pick(list(COMPARISONS)), left, self.number(left.type) if right == left else right)

    def load(self, context, type, depth):
        places = {lambda: self.any_element(context, self.table, self.table.extents, depth): 3}
        if context.local_arrays:
            places[lambda: self.local_element(context, depth)] = 3
        if context.result_type is None:
            places[lambda: self.neighbour(self.pick(self.inputs))] = 5
            places[lambda: self.any_element(context, self.pick(self.inputs), self.extents, depth)] = 2
            places[lambda: (self.own_element(self.own), None)] = 1
        element, guard = self.weighted(places)()
        return tree.Choice(element.type, guard, element, self.number(element.type)) if guard else element

    # Each of these gives an element or an index, and the condition under which it may be used, if it needs one.

    def element(self, array, guarded_indices):
        guards = [guard for _, guard in guarded_indices if guard]
        guard = reduce(lambda left, right: Condition("&&", left, right), guards) if guards else None
        return Element(array.type, array.name, [index for index, _ in guarded_indices]), guard

    def any_element(self, context, array, extents, depth):
        return self.element(array, [self.confine(self.index(context, depth), extent) for extent in extents])

    def local_element(self, context, depth):
        array = self.pick(context.local_arrays)
        if self.chance(0.3):
            return self.element(array, [(i32(self.random.randrange(array.length)), None)])
        return self.any_element(context, array, [i32(array.length)], depth)

    def neighbour(self, array):
        indices = []
        for axis in self.axes:
            offset = self.pick((0, 0, 0, 1, -1, 1, -1, 2, -2, 3))
            index = Operation("+", axis.index, i32(offset)) if offset else axis.index
            indices.append((index, None) if abs(offset) <= axis.margin else self.confine(index, axis.extent))
        return self.element(array, indices)

    def index(self, context, depth):
        if self.chance(0.4):
            return self.expression(context, self.pick(INTEGERS), depth)
        terms = [value for value in context.values if value.type == "i32"]
        scaled = Operation("*", self.pick(terms), i32(self.pick((1, 1, 1, -1, 2, 3, 4, 1 << 16, 1 << 30))))
        return Operation(self.pick("+-"), scaled, self.pick((self.pick(terms), self.number("i32"))))

    def confine(self, index, extent):
        """Keeps an index below an extent, which is never zero; or, at a risk, only seems to."""
        if index.type in ("i64", "u64", "u32"):
            extent = convert(extent, index.type)
        else:
            index = convert(index, "i32")
        zero, last = Number(index.type, 0), Operation("-", extent, Number(index.type, 1))
        not_negative, below = Condition(">=", index, zero), Condition("<", index, extent)
        safe = [
            (Operation("mod", index, extent), None),
            (Operation("clamp", index, zero, last), None),
            (Operation("&", index, last), None),
            (index, Condition("&&", not_negative, below)),
            (index, tree.Not(Condition("||", Condition("<", index, zero), Condition(">", index, last)))),
            (index, Condition("<", convert(index, "u64"), convert(extent, "u64"))),
        ]
        unsafe = [
            (index, None),
            (index, below),
            (index, Condition("&&", not_negative, Condition("<=", index, extent))),
            (Operation("%", index, extent), None),
            (Operation("%", Operation("abs", index), extent), None),
            (Operation("min", index, last), None),
            (Operation("clamp", index, zero, extent), None),
        ]
        return self.pick(unsafe if self.chance(self.risk) else safe)


class Generator(Expressions):
    """Makes the statements around the expressions."""

    def __init__(self, seed):
        super().__init__(seed)
        self.name = f"program{seed}"
        self.numbers = count()
        self.digest = tree.ArrayParameter("u64", "digest", self.extents, is_output=True)
        shapes = {"total": [], "rows": self.extents[:1], "columns": self.extents[-1:], "halo": self.extents}
        shapes["bins"] = [TABLE_LENGTH]
        self.sums = [tree.ArrayParameter(self.pick(TYPES), name, shape, True) for name, shape in shapes.items()]

    def fresh(self, type, prefix):
        return Name(type, f"{prefix}_{next(self.numbers)}")

    def program(self):
        for _ in range(self.pick((0, 1, 1, 2))):
            self.functions.append(self.function())
        scalars = [Name("i32", "p"), Name(self.pick(INTEGERS), "q")]
        context = Context([*scalars, *self.extents, TABLE_LENGTH, *[axis.index for axis in self.axes] * 2])
        statements = [self.declare(context, "var", self.own_element(array)) for array in self.inputs]
        statements += self.statements(context, self.random.randint(3, 6), depth=self.pick((1, 2, 2, 3)))
        statements.append(Assignment(self.own_element(self.digest), self.mix(context, "u64")))
        arrays = [*self.inputs, self.table, self.own, self.digest, *self.sums]
        return tree.Program(self.name, scalars, arrays, self.axes, self.functions, Block(statements))

    def function(self):
        type, parameters = self.pick(TYPES), [self.fresh(self.pick(TYPES), "arg") for _ in range(2)]
        context = Context([*parameters, TABLE_LENGTH], result_type=type)
        statements = [self.declare(context, "var", parameters[0]), *self.statements(context, 2, depth=1)]
        statements.append(tree.Jump(tree.Return, convert(self.mix(context, "i64"), type)))
        return tree.Function(
            type, f"{self.name}_f{len(self.functions)}", parameters, self.table.type, Block(statements)
        )

    def mix(self, context, type):
        """Depends on every variable, so that no mistake hides in dead code."""
        values = [*context.variables]
        values += [Element(array.type, array.name, [i32(at)]) for array in context.local_arrays for at in (0, 1)]
        result = Number(type, 1)
        for value in values:
            result = Operation("+", Operation("*", result, Number(type, 31)), convert(value, type))
        return result

    def declare(self, context, keyword, value):
        name = self.fresh(value.type, "v")
        context.values += [name, name]
        if keyword == "var":
            context.variables.append(name)
        return Assignment(name, value, keyword)

    def statements(self, context, length, depth):
        makers = {self.declaration: 2, self.assignment: 5, self.local_array: 0.7}
        if context.local_arrays:
            makers[self.local_store] = 4
        if context.result_type is None:
            makers |= {self.own_store: 2, self.accumulation: 3}
        if context.loop_depth or context.result_type:
            makers[self.early_exit] = 2.5
        if depth > 0:
            makers[self.branch] = 5
        if depth > 0 and context.loop_depth < 2:
            makers |= {self.for_loop: 4, self.while_loop: 2}
        return [statement for _ in range(length) for statement in self.weighted(makers)(context, depth - 1)]

    def block(self, context, depth):
        return Block(self.statements(context, self.random.randint(1, 3), depth))

    # Each of these gives a list of statements.

    def declaration(self, context, depth):
        return [self.declare(context, self.pick(("let", "var")), storable(self.expression(context, self.pick(TYPES))))]

    def store(self, context, target, guard=None, operators=("", "", "+", "-", "*", "^")):
        value = storable(self.expression(context, target.type))
        # A sum of floats would grow past the limit, which matters wherever it can be read back.
        operator = "" if target.type in FLOATS and "" in operators else self.pick(operators)
        statement = Assignment(target, value, operator=operator)
        return [tree.If(guard, Block([statement])) if guard else statement]

    def assignment(self, context, depth):
        return self.store(context, self.pick(context.variables))

    def local_array(self, context, depth):
        array = tree.LocalArray(self.pick(TYPES), f"local_{next(self.numbers)}", self.pick((2, 3, 4, 7)))
        context.local_arrays.append(array)
        return [array, *self.local_store(context, depth)]

    def local_store(self, context, depth):
        return self.store(context, *self.local_element(context, 1))

    def own_store(self, context, depth):
        return self.store(context, self.own_element(self.own))

    def accumulation(self, context, depth):
        array = self.pick(self.sums)
        if array.name == "halo":
            place = self.neighbour(array)
        elif array.name == "bins":
            place = self.any_element(context, array, array.extents, 1)
        else:
            place = self.element(array, [(axis.index, None) for axis in self.axes if axis.extent in array.extents])
        return self.store(context, *place, operators=("+", "+", "-"))

    def jump(self, context):
        if context.loop_depth and self.chance(0.8):
            return tree.Jump(self.pick((tree.Break, tree.Continue)))
        return tree.Jump(tree.Return, context.result_type and storable(self.expression(context, context.result_type)))

    def early_exit(self, context, depth):
        return [tree.If(self.condition(context), Block([self.jump(context)]))]

    def branch(self, context, depth):
        sides = [self.block(context.inner(), depth) for _ in range(self.pick((1, 2)))]
        if self.chance(0.15):
            self.pick(sides).statements.append(self.jump(context))
        return [tree.If(self.condition(context), *sides)]

    def bound(self, context, type):
        if self.chance(0.4):
            return Number(type, self.random.randint(0, 5))
        return Operation("%", self.expression(context, type, 1), Number(type, self.pick((3, 4, 6))))

    def for_loop(self, context, depth):
        type = self.pick(("i32", "i32", self.pick(INTEGERS)))
        first, end, step = Number(type, 0), self.bound(context, type), self.pick((1, 1, 1, 2, 3))
        if self.chance(0.4):
            first = self.bound(context, type)
        elif type == "i32" and self.chance(0.4):
            end = TABLE_LENGTH
        if type[0] == "i" and self.chance(0.25):
            first, end, step = end, first, -step
        counter = self.fresh(type, "j")
        return [tree.For(counter, first, end, step, self.block(context.inner(counter, counter, loops=1), depth))]

    def while_loop(self, context, depth):
        trips = self.fresh("i32", "trips")
        condition = Condition("&&", Condition("<", trips, self.bound(context, "i32")), self.condition(context))
        body = self.block(context.inner(trips, loops=1), depth)
        body.statements.insert(0, Assignment(trips, i32(1), operator="+"))
        context.values.append(trips)
        return [Assignment(trips, i32(0), "var"), tree.While(self.pick((condition, condition.left)), body)]


@cache
def program(seed):
    return Generator(seed).program()


def module_of(seed):
    """The name and the source of the module that holds the seed's program."""
    first = seed - seed % SEEDS_PER_MODULE
    return f"random{first}", "".join(str(program(first + offset)) for offset in range(SEEDS_PER_MODULE))
