"""Makes a random differentiable kernel from a seed. Every one ends, has no races, and is one that must be accepted."""

import random
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count
from textwrap import indent

QUICK_SEEDS = 6
SEEDS_PER_MODULE = 6
LENGTH = 4  # Of local arrays, vectors, `table`, `sums` and the rows of `own`.
PARAMETERS = (
    f"s: f64, a: f64[n], table: f64[{LENGTH}], own: mut f64[n, {LENGTH}], out: mut f64[n], "
    f"sums: mut f64[{LENGTH}], steps: i32[n], m: i32"
)
# Stored values pass through it, so that no loop overflows.
PRELUDE = "fn squash(x: f64) -> f64 { return 2.0 * x / (1.0 + x * x); }\n"

UNARY = ("-{}", "abs({})", "squash({})", "sqrt(1.0 + abs({}))", "clamp({}, -0.7, 0.6)")
BINARY = (*["({} * {})"] * 4, "({} + {})", "({} - {})", "({} / (2.0 + squash({})))", "min({}, {})", "max({}, {})")


@dataclass
class Context:
    """What the code at one place may use."""

    values: list
    integers: list  # None is negative.
    variables: list = field(default_factory=list)
    local_arrays: list = field(default_factory=list)
    exits: tuple = ()
    depth: int = 0
    in_kernel: bool = False
    # Whether every loop around has a trip count that is known at launch, as residuals need.
    is_counted: bool = True
    # Whether `grad` takes this function. A second derivative of much loop state would be refused.
    is_small: bool = False

    def inner(self, **changes):
        copies = {name: list(getattr(self, name)) for name in ("values", "integers", "variables", "local_arrays")}
        return replace(self, depth=self.depth + 1, **copies, **changes)


def block(head, lines):
    return f"{head} {{\n{indent(chr(10).join(lines), '    ')}\n}}"


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.name = f"p{seed}"
        # Beyond the quick seeds most kernels loop over the points themselves, which compiles in half the time.
        self.has_grid = seed < QUICK_SEEDS or seed % 8 == 0
        self.numbers = count()
        self.callees = []
        functions = [self.function() for _ in range(self.pick((0, 0, 0, 1, 1, 2)))]
        self.text = "\n".join([*functions, self.kernel(), ""])

    def chance(self, probability):
        return self.random.random() < probability

    def weighted(self, weights):
        return self.random.choices(list(weights), list(weights.values()))[0]

    def fresh(self, prefix):
        return f"{prefix}{next(self.numbers)}"

    def number(self):
        return f"f64({self.random.uniform(-0.9, 0.9):.3f})"

    def index(self, context):
        return self.random.randrange(LENGTH) if self.chance(0.4) else f"{self.pick(context.integers)} & {LENGTH - 1}"

    def element(self, context):
        return f"{self.pick(context.local_arrays)}[{self.index(context)}]"

    def leaf(self, context):
        makers = {
            lambda: self.pick(context.values): 3,
            lambda: self.pick(context.variables): 6,
            lambda: self.element(context): 4 * bool(context.local_arrays),
            lambda: f"table[{self.index(context)}]": 1,
            lambda: f"own[i, {self.index(context)}]": 2 * (context.in_kernel and context.is_counted),
            self.number: 0.5,
        }
        return self.weighted(makers)()

    def expression(self, context, depth):
        if depth == 0 or self.chance(0.15):
            return self.leaf(context)
        first, second = self.expression(context, depth - 1), self.expression(context, depth - 1)
        makers = {
            lambda: self.pick(BINARY).format(first, second): 10,
            lambda: self.pick(UNARY).format(first): 2,
            lambda: f"({self.condition(context)} ? {first} : {second})": 1,
            lambda: f"{self.pick(self.callees)}({first}, {second}, {self.pick(context.integers)}, m, table)": (
                3 * (bool(self.callees) and not context.is_small and context.depth < 2)
            ),
        }
        return self.weighted(makers)()

    def condition(self, context):
        if self.chance(0.35):
            return f"{self.pick(context.integers)} & 3 == {self.random.randrange(4)}"
        return f"{self.leaf(context)} {self.pick('<>')} {self.number()}"

    def update(self, context, place):
        """Most updates use the old value, so that little of a program is dead."""
        value = self.expression(context, self.pick((1, 1, 2)))
        forms = ("{0} = squash({1});", "{0} = squash({0} * {1} + 0.3);", "{0} += squash({1});", "{0} *= squash({1});")
        return self.pick(forms).format(place, value)

    def declaration(self, context):
        name, value = self.fresh("v"), self.expression(context, 1)
        if context.is_small or self.chance(0.3):
            context.variables.append(name)
            return f"var {name} = {value};"
        place = f"{name}[{self.index(context)}]"
        context.local_arrays.append(name)
        if self.chance(0.6):
            return f"var {name}: f64[{LENGTH}];\n{place} = {value};"
        context.variables.append(f"{name}.{self.pick('xyz')}")
        return f"var {name} = vec4d({value}, 0.4, -0.8, {self.pick(context.values)});"

    def output(self, context):
        value = self.expression(context, 1)
        own = f"own[i, {self.index(context)}]"
        places = (f"{own} =", f"{own} =", f"{own} +=", "out[i] =", "out[i] +=", f"sums[{self.index(context)}] -=")
        return f"{self.pick(places)} squash({value});"

    def exit(self, context):
        word = self.pick(context.exits)
        if word == "return" and not context.in_kernel:
            word += f" {self.expression(context, 1)}"
        last = [f"out[i] += {self.leaf(context)};"] if word == "return" else []
        return block(f"if {self.condition(context)}", [*last, f"{word};"])

    def branch(self, context):
        text = block(f"if {self.condition(context)}", self.statements(context.inner()))
        return text + block(" else", self.statements(context.inner())) if self.chance(0.4) else text

    def counted_loop(self, context):
        counter = self.fresh("j")
        ranges = ("2", "5", "1..4") if context.is_small else ("3", "18", "m", "1..m step 2", "m..0 step -1")
        head = f"for {counter} in {self.pick(ranges)}"
        body = context.inner(exits=("continue",))
        body.integers.append(counter)
        return block(head, self.statements(body))

    def open_loop(self, context):
        counter, limit = self.fresh("j"), f"{self.pick(context.integers)} & {self.pick((3, 7, 31))}"
        may_return = ("return",) * ("return" in context.exits)
        body = context.inner(exits=("break", "continue", *may_return), is_counted=False)
        body.integers.append(counter)
        if self.chance(0.5):
            return block(f"for {counter} in {limit}", self.statements(body))
        test = f"{counter} < {limit}" + (f" && {self.condition(body)}" if self.chance(0.3) else "")
        return f"var {counter} = 0;\n" + block(f"while {test}", [f"{counter} += 1;", *self.statements(body)])

    def statement(self, context):
        nesting = (4, 1, 0.2, 0)[context.depth]
        makers = {
            lambda: self.update(context, self.pick(context.variables)): 4,
            lambda: self.update(context, self.element(context)): 3 * bool(context.local_arrays),
            lambda: self.declaration(context): 0.7,
            lambda: self.output(context): 2 * context.in_kernel,
            lambda: self.exit(context): 3 if "break" in context.exits else 0.5,
            lambda: self.branch(context): 0.7 * nesting,
            lambda: self.counted_loop(context): nesting * (not context.is_small or context.depth == 0),
            lambda: self.open_loop(context): 1.5 * nesting * (not context.is_small),
        }
        return self.weighted(makers)()

    def statements(self, context):
        return [self.statement(context) for _ in range(self.pick((1, 2, 2)))]

    def result(self, context):
        terms = [*context.variables, *(f"{name}[{self.index(context)}]" for name in context.local_arrays)]
        return " + ".join(f"{term} * {self.pick(terms)}" for term in terms)

    def function(self):
        name = self.fresh(f"{self.name}_f")
        context = Context(["x", "y"], ["k"], ["u"], exits=("return",), is_small=self.chance(0.4))
        lines = ["var u = x * y;", *self.statements(context), f"return squash({self.result(context)});"]
        self.callees.append(f"grad({name})" if context.is_small else name)
        return block(f"fn {name}(x: f64, y: f64, k: i32, m: i32, table: f64[{LENGTH}]) -> f64", lines)

    def kernel(self):
        context = Context(["s", "a[i]"], ["i", "steps[i]"], ["u"], exits=("return",), in_kernel=True)
        lines = ["var u = a[i];", self.declaration(context), *self.statements(context)]
        lines.append(f"out[i] += {self.result(context)};")
        head = f"@grad @jvp\nkernel {self.name}({PARAMETERS})"
        if self.has_grid:
            return block(f"{head} for i in n", lines)
        point = block(f"fn {self.name}_point({PARAMETERS}, i: i32)", lines)
        return f"{point}\n{head} {{ for i in n {{ {self.name}_point(s, a, table, own, out, sums, steps, m, i); }} }}"


@cache
def program(seed):
    return Program(seed)


def module_of(seed):
    """The name and source of the module that holds a seed's kernel."""
    first = seed - seed % SEEDS_PER_MODULE
    texts = [program(seed).text for seed in range(first, first + SEEDS_PER_MODULE)]
    return f"differentiable{first}", "\n".join([PRELUDE, *texts])
