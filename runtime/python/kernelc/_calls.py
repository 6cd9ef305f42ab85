"""A kernel's parameters, and arguments packed as kc_launch takes them."""

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ._arrays import describe, packed_zeros
from ._runtime import Array
from ._streams import Place
from ._types import Refusal, Struct, ValueType, parse_type


class Parameter(NamedTuple):
    name: str
    spelling: str
    type: ValueType
    is_array: bool
    mutable: bool
    derivative_of: str | None
    optional: bool


def parse_parameters(kernel: Mapping[str, Any], structs: Mapping[str, Struct]) -> list[Parameter]:
    """All but the residuals."""
    return [
        Parameter(
            item["name"],
            item["spelling"],
            parse_type(item["type"], structs),
            item["kind"] == "array",
            item.get("mutable", False),
            item.get("derivative_of"),
            item.get("optional", False),
        )
        for item in kernel["parameters"]
        if item["kind"] != "residuals"
    ]


def pointers_to(packed: Sequence[bytes]) -> ctypes.Array[ctypes.c_char_p]:
    return (ctypes.c_char_p * len(packed))(*packed)


class Call:
    """Collects the arrays of one call, whose messages start with `owner`."""

    def __init__(self, owner: str) -> None:
        self.owner = owner
        self.arrays: dict[str, object] = {}
        self.places: dict[str, Place] = {}
        self.descriptions: dict[str, Array] = {}

    def add_array(self, name: str, value: object, *, mutable: bool, element: ValueType | None = None) -> Array:
        try:
            self.descriptions[name], self.places[name] = describe(value, element, mutable)
        except Refusal as refusal:
            raise refusal.about(self.owner, name) from None
        self.arrays[name] = value
        return self.descriptions[name]

    def pack(self, parameter: Parameter, value: object) -> bytes:
        if parameter.is_array:
            return bytes(self.add_array(parameter.name, value, mutable=parameter.mutable, element=parameter.type))
        try:
            return parameter.type.pack(value)
        except Refusal as refusal:
            raise refusal.about(self.owner, parameter.name) from None

    def pack_derivative(self, parameter: Parameter, value: object) -> bytes:
        """None stands for zeros, which only a required array needs memory for."""
        if value is not None:
            return self.pack(parameter, value)
        if not parameter.is_array:
            return bytes(parameter.type.dtype.itemsize)
        if parameter.optional or parameter.derivative_of not in self.arrays:
            return bytes(Array())
        primal = parameter.derivative_of
        array, self.arrays[parameter.name] = packed_zeros(self.arrays[primal], self.descriptions[primal])
        return bytes(array)
