"""Calling a kernel."""

import ctypes
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ._arrays import describe
from ._errors import Error, SignatureError
from ._runtime import runtime
from ._streams import CPU, Place, allows, place_of, stream_at
from ._types import Refusal, Struct, ValueType, parse_type


class _Parameter(NamedTuple):
    name: str
    spelling: str
    type: ValueType
    is_array: bool
    mutable: bool


def _parse_parameter(item: Mapping[str, Any], structs: Mapping[str, Struct]) -> _Parameter:
    value_type = parse_type(item["type"], structs)
    return _Parameter(item["name"], item["spelling"], value_type, item["kind"] == "array", item.get("mutable", False))


class Kernel:
    """Call it with positional or keyword arguments, and with `device=` where no array tells the device."""

    def __init__(self, info: int, description: Mapping[str, Any], structs: Mapping[str, Struct]) -> None:
        self._info = info
        self._parameters = [_parse_parameter(item, structs) for item in description["parameters"]]
        self._names = [parameter.name for parameter in self._parameters]
        self.__name__: str = description["name"]
        self.__doc__ = f"{self._signature()}\n\n{description['doc']}".strip()

    def __repr__(self) -> str:
        return f"<kernel {self._signature()}>"

    def __call__(self, /, *arguments: object, **keywords: object) -> None:
        device = None if "device" in self._names else keywords.pop("device", None)
        self._launch(device, self._bind(arguments, keywords))

    def on(self, device: object) -> Callable[..., None]:
        """`kernel.on(d)(...)` is `kernel(..., device=d)`, even if the kernel has its own parameter called `device`."""
        return lambda *arguments, **keywords: self._launch(device, self._bind(arguments, keywords))

    def _signature(self) -> str:
        return f"{self.__name__}({', '.join(f'{item.name}: {item.spelling}' for item in self._parameters)})"

    def _bind(self, arguments: Sequence[object], keywords: Mapping[str, object]) -> Sequence[object]:
        if len(arguments) > len(self._names):
            raise SignatureError(f"{self._signature()} takes {len(self._names)} arguments, not {len(arguments)}")
        rest = self._names[len(arguments) :]
        for name in keywords:
            if name not in rest:
                problem = "is given twice" if name in self._names else "is not a parameter"
                raise SignatureError(f"{self.__name__}: '{name}' {problem}")
        for name in rest:
            if name not in keywords:
                raise SignatureError(f"{self.__name__}: '{name}' is missing")
        return [*arguments, *(keywords[name] for name in rest)]

    def _launch(self, device: object, values: Sequence[object]) -> None:
        packed: list[bytes] = []
        places: dict[str, Place] = {}
        for parameter, value in zip(self._parameters, values, strict=True):
            try:
                if parameter.is_array:
                    array, places[parameter.name] = describe(value, parameter.type, parameter.mutable)
                    packed.append(bytes(array))
                else:
                    packed.append(parameter.type.pack(value))
            except Refusal as refusal:
                raise refusal.about(self.__name__, parameter.name) from None
        stream = stream_at(self._choose_place(device, places))
        runtime().launch(stream, self._info, (ctypes.c_char_p * len(packed))(*packed))

    def _choose_place(self, device: object, places: Mapping[str, Place]) -> Place:
        if not places:
            return CPU if device is None else place_of(device)
        (first, chosen), *others = places.items()
        if device is not None and not allows(device, chosen):
            raise Error(f"{self.__name__}: '{first}' is on {chosen.device_name}, but the device given is '{device}'")
        for name, place in others:
            if place.ordinal != chosen.ordinal:
                raise Error(
                    f"{self.__name__}: '{name}' is on {place.device_name}, but '{first}' is on {chosen.device_name}"
                )
            if place.handle != chosen.handle:
                raise Error(f"{self.__name__}: the libraries of '{first}' and '{name}' have different current streams")
        return chosen
