"""A kernel's parameters, and arguments packed as kc_launch takes them."""

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ._arrays import describe, describe_map, describe_texture, packed_zeros
from ._runtime import Array, Buffer
from ._streams import Place
from ._types import Refusal, Struct, ValueType, parse_type


class Parameter(NamedTuple):
    name: str
    spelling: str
    type: ValueType | None  # None for a map.
    kind: str
    mutable: bool
    derivative_of: str | None
    optional: bool
    read: bool
    written: bool


def parse_parameters(kernel: Mapping[str, Any], structs: Mapping[str, Struct]) -> list[Parameter]:
    """All but the residuals."""
    return [
        Parameter(
            item["name"],
            item["spelling"],
            None if item["kind"] == "map" else parse_type(item["type"], structs),
            item["kind"],
            item.get("mutable", False),
            item.get("derivative_of"),
            item.get("optional", False),
            item.get("read", True),
            item.get("written", item.get("mutable", False)),
        )
        for item in kernel["parameters"]
        if item["kind"] != "residuals"
    ]


def pointers_to(packed: Sequence[bytes]) -> ctypes.Array[ctypes.c_char_p]:
    return (ctypes.c_char_p * len(packed))(*packed)


class Call:
    """Collects the arrays, maps and textures of one call, whose messages start with `owner`."""

    def __init__(self, owner: str) -> None:
        self.owner = owner
        self.arrays: dict[str, object] = {}
        self.places: dict[str, Place] = {}

    def add_array(self, name: str, value: object, *, mutable: bool, element: ValueType | None = None) -> Array:
        try:
            description, self.places[name] = describe(value, element, mutable)
        except Refusal as refusal:
            raise refusal.about(self.owner, name) from None
        self.arrays[name] = value
        return description

    def pack(self, parameter: Parameter, value: object) -> bytes:
        name = parameter.name
        if parameter.kind == "array":
            return bytes(self.add_array(name, value, mutable=parameter.mutable, element=parameter.type))
        argument: Buffer | ctypes.c_void_p
        try:
            if parameter.type is None:
                argument, self.places[name] = describe_map(value, parameter.mutable)
            elif parameter.kind == "value":
                return parameter.type.pack(value)
            else:
                argument, self.places[name] = describe_texture(value)
        except Refusal as refusal:
            raise refusal.about(self.owner, name) from None
        self.arrays[name] = value
        return bytes(argument)

    def pack_derivative(self, parameter: Parameter, value: object) -> bytes:
        """None stands for zeros, which only a required array needs memory for."""
        if value is not None:
            return self.pack(parameter, value)
        if parameter.kind == "value" and parameter.type:
            return bytes(parameter.type.dtype.itemsize)
        if parameter.optional or parameter.derivative_of not in self.arrays:
            return bytes(Array())
        array, self.arrays[parameter.name] = packed_zeros(self.arrays[parameter.derivative_of])
        return bytes(array)
