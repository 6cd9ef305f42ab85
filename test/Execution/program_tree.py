"""The trees of random programs. A node prints as source text, and evaluates itself for one grid point.

A scope maps names to numbers and arrays.
"""

from dataclasses import dataclass
from itertools import product
from textwrap import indent

from arithmetic import COMPARISONS, DIVISIONS, INTEGERS, apply, saturate, wrap


class Fault(Exception):
    pass


class Break(Exception):
    pass


class Continue(Exception):
    pass


class Return(Exception):
    """Its argument is the result."""


class Array(dict):
    """Elements by position, in row-major order."""

    def __init__(self, shape, make_element):
        super().__init__((position, make_element()) for position in product(*map(range, shape)))
        self.shape = shape


def listed(items):
    return ", ".join(map(str, items))


@dataclass
class Number:
    type: str
    value: float

    def __str__(self):
        return f"{self.type}({self.value})"

    def evaluate(self, scope):
        return self.value


@dataclass
class Name:
    type: str
    name: str

    def __str__(self):
        return self.name

    def evaluate(self, scope):
        return scope[self.name]

    def assign(self, scope, value):
        scope[self.name] = value


@dataclass
class Element:
    type: str
    array: str
    indices: list

    def __str__(self):
        return f"{self.array}[{listed(self.indices)}]"

    def position(self, scope):
        position = tuple(index.evaluate(scope) for index in self.indices)
        if not all(0 <= index < extent for index, extent in zip(position, scope[self.array].shape, strict=True)):
            raise Fault(f"{self} is out of bounds")
        return position

    def evaluate(self, scope):
        return scope[self.array][self.position(scope)]

    def assign(self, scope, value):
        scope[self.array][self.position(scope)] = value


class Operation:
    """An operator or a built-in function, whose result has the type of its first operand."""

    def __init__(self, name, *operands):
        self.name, self.operands, self.type = name, operands, operands[0].type

    def __str__(self):
        if self.name in ("negate", "~"):
            return f"({self.name.replace('negate', '-')}{self.operands[0]})"
        if self.name.isalpha():
            return f"{self.name}({listed(self.operands)})"
        return f"({self.operands[0]} {self.name} {self.operands[1]})"

    def evaluate(self, scope):
        values = [operand.evaluate(scope) for operand in self.operands]
        if self.name in DIVISIONS and values[1] == 0:
            raise Fault(f"{self} divides by zero")
        return apply(self.name, self.type, *values)


@dataclass
class Conversion:
    type: str
    operand: object

    def __str__(self):
        return f"{self.type}({self.operand})"

    def evaluate(self, scope):
        value = self.operand.evaluate(scope)
        if self.type not in INTEGERS:
            return value
        return saturate(value, self.type) if self.operand.type[0] == "f" else wrap(int(value), self.type)


@dataclass
class Condition:
    """A comparison, `&&` or `||`."""

    name: str
    left: object
    right: object
    type = "bool"

    def __str__(self):
        return f"({self.left} {self.name} {self.right})"

    def evaluate(self, scope):
        left = self.left.evaluate(scope)
        if self.name in COMPARISONS:
            return COMPARISONS[self.name](left, self.right.evaluate(scope))
        return left if left == (self.name == "||") else self.right.evaluate(scope)


@dataclass
class Not:
    operand: object
    type = "bool"

    def __str__(self):
        return f"(!{self.operand})"

    def evaluate(self, scope):
        return not self.operand.evaluate(scope)


@dataclass
class Choice:
    type: str
    condition: object
    first: object
    second: object

    def __str__(self):
        return f"({self.condition} ? {self.first} : {self.second})"

    def evaluate(self, scope):
        return (self.first if self.condition.evaluate(scope) else self.second).evaluate(scope)


@dataclass
class Block:
    statements: list

    def __str__(self):
        return "{\n" + "".join(indent(f"{statement}\n", "    ") for statement in self.statements) + "}"

    def run(self, scope):
        for statement in self.statements:
            statement.run(scope)

    def run_trip(self, scope):
        """Gives whether the loop goes on."""
        try:
            self.run(scope)
        except (Break, Continue) as jump:
            return isinstance(jump, Continue)
        return True

    def run_to_return(self, scope):
        try:
            self.run(scope)
        except Return as result:
            return result.args[0]
        return None


@dataclass
class Function:
    """It also takes the kernel's `table`, and writes no array but its own."""

    type: str
    name: str
    parameters: list
    table_type: str
    body: Block

    def __str__(self):
        parameters = listed(f"{parameter}: {parameter.type}" for parameter in self.parameters)
        return f"fn {self.name}(table: {self.table_type}[m], {parameters}) -> {self.type} {self.body}"


@dataclass
class Call:
    type: str
    function: Function
    arguments: list

    def __str__(self):
        return f"{self.function.name}(table, {listed(self.arguments)})"

    def evaluate(self, scope):
        inner = {"table": scope["table"], "m": scope["m"]}
        for parameter, argument in zip(self.function.parameters, self.arguments, strict=True):
            parameter.assign(inner, argument.evaluate(scope))
        return self.function.body.run_to_return(inner)


@dataclass
class Assignment:
    """With a keyword it declares its target. With an operator it is `+=` or the like."""

    target: object
    value: object
    keyword: str = ""
    operator: str = ""

    def __str__(self):
        return f"{self.keyword} {self.target} {self.operator}= {self.value};".lstrip()

    def run(self, scope):
        value = Operation(self.operator, self.target, self.value) if self.operator else self.value
        self.target.assign(scope, value.evaluate(scope))


@dataclass
class LocalArray:
    type: str
    name: str
    length: int

    def __str__(self):
        return f"var {self.name}: {self.type}[{self.length}];"

    def run(self, scope):
        scope[self.name] = Array([self.length], lambda: 0)


@dataclass
class If:
    condition: object
    taken: Block
    otherwise: Block | None = None

    def __str__(self):
        return f"if {self.condition} {self.taken}" + (f" else {self.otherwise}" if self.otherwise else "")

    def run(self, scope):
        if side := self.taken if self.condition.evaluate(scope) else self.otherwise:
            side.run(scope)


@dataclass
class For:
    counter: Name
    first: object
    end: object
    step: int
    body: Block

    def __str__(self):
        step = "" if self.step == 1 else f" step {self.step}"
        return f"for {self.counter} in {self.first}..{self.end}{step} {self.body}"

    def run(self, scope):
        for value in range(self.first.evaluate(scope), self.end.evaluate(scope), self.step):
            self.counter.assign(scope, value)
            if not self.body.run_trip(scope):
                break


@dataclass
class While:
    condition: object
    body: Block

    def __str__(self):
        return f"while {self.condition} {self.body}"

    def run(self, scope):
        while self.condition.evaluate(scope) and self.body.run_trip(scope):
            pass


@dataclass
class Jump:
    kind: type
    value: object = None

    def __str__(self):
        return self.kind.__name__.lower() + (f" {self.value};" if self.value else ";")

    def run(self, scope):
        raise self.kind(self.value and self.value.evaluate(scope))


@dataclass
class Axis:
    """The grid leaves out `margin` points at either end."""

    index: Name
    extent: Name
    margin: int

    def __str__(self):
        return f"{self.index} in " + (
            f"{self.margin}..{self.extent} - {self.margin}" if self.margin else f"{self.extent}"
        )


@dataclass
class ArrayParameter:
    type: str
    name: str
    extents: list
    is_output: bool = False

    def __str__(self):
        return f"{self.name}: {'mut ' if self.is_output else ''}{self.type}[{listed(self.extents)}]"


@dataclass
class Program:
    name: str
    scalars: list
    arrays: list
    axes: list
    functions: list
    body: Block

    def __str__(self):
        parameters = listed([*(f"{scalar}: {scalar.type}" for scalar in self.scalars), *self.arrays])
        kernel = f"kernel {self.name}({parameters}) for {listed(self.axes)} {self.body}"
        return "".join(f"{item}\n\n" for item in (*self.functions, kernel))

    def run(self, scope):
        """The scope holds the arguments and their extents. No point reads what another writes, so any order will do."""
        for point in product(*(range(axis.margin, axis.extent.evaluate(scope) - axis.margin) for axis in self.axes)):
            for axis, position in zip(self.axes, point, strict=True):
                axis.index.assign(scope, position)
            self.body.run_to_return(scope)
