"""The language's value types: their bytes, made from Python values, and their NumPy dtypes."""

import math
import numbers
import operator
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ._errors import Error

# The codes of the struct module, which NumPy shares. NumPy has no bf16, so its bits stand in.
_FORMATS = {
    **{"bool": "?", "i8": "b", "i16": "h", "i32": "i", "i64": "q", "u8": "B", "u16": "H", "u32": "I", "u64": "Q"},
    **{"f16": "e", "bf16": "H", "f32": "f", "f64": "d"},
}


class Refusal(Error):
    """A value or an array is wrong. `path` leads from the argument to the wrong part: `.pos[2]`."""

    def __init__(self, reason: str, path: str = "") -> None:
        super().__init__(reason)
        self.path = path

    def about(self, owner: str, name: str) -> Error:
        return Error(f"{owner}: '{name}{self.path}' {self}")


def _pack_part(part_type: "ValueType", value: object, path: str) -> bytes:
    try:
        return part_type.pack(value)
    except Refusal as refusal:
        refusal.path = path + refusal.path
        raise


def _bf16_bits(value: float) -> int:
    """Rounds once, to nearest even; going through f32 would round twice."""
    if math.isfinite(value):
        step = math.ldexp(1.0, max(math.frexp(value)[1], -125) - 8)
        value = math.copysign(round(value / step) * step, value)
    return int.from_bytes(struct.pack("<f", value)[2:], "little")


@dataclass(frozen=True)
class Scalar:
    name: str

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(_FORMATS[self.name])

    def pack(self, value: Any) -> bytes:
        if not isinstance(value, (int, float)) and getattr(value, "shape", None) == ():
            value = value.item()
        try:
            return struct.pack("<" + _FORMATS[self.name], self._convert(value))
        except (OverflowError, struct.error):
            raise Refusal(f"is {value}, which does not fit in {self.name}") from None

    def _convert(self, value: Any) -> float:
        if self.name.startswith(("f", "bf")):
            if not isinstance(value, (int, float, numbers.Real)):
                raise Refusal(f"must be a number ({self.name}), not {type(value).__name__}")
            return _bf16_bits(float(value)) if self.name == "bf16" else float(value)
        if not hasattr(value, "__index__") or hasattr(value, "__len__"):
            wanted = "a bool" if self.name == "bool" else f"an integer ({self.name})"
            raise Refusal(f"must be {wanted}, not {type(value).__name__}")
        if self.name == "bool" and value not in (0, 1):
            raise OverflowError
        return operator.index(value)


@dataclass(frozen=True)
class Vector:
    """A matrix is a vector of rows."""

    element: "Scalar | Vector"
    length: int

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype((self.element.dtype.base, (self.length, *self.element.dtype.shape)))

    def pack(self, value: Any) -> bytes:
        if hasattr(value, "tolist"):
            value = value.tolist()
        if isinstance(value, (str, Mapping)) or not (hasattr(value, "__len__") and hasattr(value, "__getitem__")):
            raise Refusal(f"must be a sequence of length {self.length}, not {type(value).__name__}")
        if len(value) != self.length:
            raise Refusal(f"must have length {self.length}, not {len(value)}")
        return b"".join(_pack_part(self.element, value[i], f"[{i}]") for i in range(self.length))


@dataclass(frozen=True)
class Struct:
    name: str
    size: int
    fields: Mapping[str, tuple["ValueType", int]]  # Each with its offset.

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        layout: Any = {
            "names": list(self.fields),
            "formats": [field_type.dtype for field_type, _ in self.fields.values()],
            "offsets": [offset for _, offset in self.fields.values()],
            "itemsize": self.size,
        }
        result: np.dtype[Any] = np.dtype(layout, align=True)
        return result

    def pack(self, value: Any) -> bytes:
        if isinstance(value, (np.void, np.ndarray)) and value.shape == () and value.dtype == self.dtype:
            return value.tobytes()
        if not isinstance(value, Mapping):
            raise Refusal(f"must be a dict with the fields of {self.name}, not {type(value).__name__}")
        for name in value:
            if name not in self.fields:
                raise Refusal(f"has {name!r}, which is not a field of {self.name}")
        packed = bytearray(self.size)
        for name, (field_type, offset) in self.fields.items():
            if name not in value:
                raise Refusal(f"lacks the field '{name}' of {self.name}")
            part = _pack_part(field_type, value[name], f".{name}")
            packed[offset : offset + len(part)] = part
        return bytes(packed)


ValueType = Scalar | Vector | Struct


def parse_type(description: Mapping[str, Any], structs: Mapping[str, Struct]) -> ValueType:
    if "struct" in description:
        return structs[description["struct"]]
    result: Scalar | Vector = Scalar(description["scalar"])
    for length in reversed(description["shape"]):
        result = Vector(result, length)
    return result


def parse_structs(descriptions: list[Mapping[str, Any]]) -> dict[str, Struct]:
    structs: dict[str, Struct] = {}
    for item in descriptions:
        fields = {field["name"]: (parse_type(field["type"], structs), field["offset"]) for field in item["fields"]}
        structs[item["name"]] = Struct(item["name"], item["size"], fields)
    return structs
