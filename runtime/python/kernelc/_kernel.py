"""Calling a kernel and its derivatives."""

import ctypes
import weakref
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from ._arrays import zero_bytes
from ._calls import Call, parse_parameters, pointers_to
from ._errors import Error, SignatureError
from ._recording import stream_for
from ._runtime import DTYPES, Array, Buffer, runtime
from ._streams import choose_place
from ._types import Struct


class Kernel:
    """Call it with positional or keyword arguments, and with `device=` where no array tells the device."""

    def __init__(self, module: int, description: Mapping[str, Any], structs: Mapping[str, Struct]) -> None:
        self._info = runtime().module_kernel(module, description["number"])
        self._parameters = parse_parameters(description, structs)
        self._names = [parameter.name for parameter in self._parameters]
        self._derivatives = {
            role: Kernel(module, description[role], structs)
            for role in ("record", "grad", "jvp")
            if role in description
        }
        self.__name__: str = description["name"]
        self.__doc__ = f"{self._signature()}\n\n{description['doc']}".strip()

    def __repr__(self) -> str:
        return f"<kernel {self._signature()}>"

    def __call__(self, /, *arguments: object, **keywords: object) -> None:
        self._launch(self._take_device(keywords), self._bind(arguments, keywords))

    def on(self, device: object) -> Callable[..., None]:
        """`kernel.on(d)(...)` is `kernel(..., device=d)`, even if the kernel has its own parameter called `device`."""
        return lambda *arguments, **keywords: self._launch(device, self._bind(arguments, keywords))

    def vjp(self, /, *arguments: object, **keywords: object) -> None:
        """Runs the kernel, and then its gradient. The keyword `adj_x` gives the gradient buffer of `x`."""
        forward, backward = self._prepare_vjp(arguments, keywords)
        forward()
        backward()

    def jvp(self, /, *arguments: object, **keywords: object) -> None:
        """Runs the kernel with its forward derivative. The keyword `tan_x` gives the tangent of `x`."""
        jvp, call, device = self._derivative("jvp"), Call(self.__name__), self._take_device(keywords)
        primals, tangents = self._pack_with_derivatives(call, jvp, arguments, keywords)
        runtime().launch(_stream_of(call, device), jvp._info, pointers_to([*primals, *tangents]))

    def _prepare_vjp(
        self, arguments: Sequence[object], keywords: dict[str, object]
    ) -> tuple[Callable[[], None], Callable[[], None]]:
        """The forward launch and the backward one. Both have been checked, so a refused call changes nothing."""
        grad, call, device = self._derivative("grad"), Call(self.__name__), self._take_device(keywords)
        primals, gradients = self._pack_with_derivatives(call, grad, arguments, keywords)
        residuals = self._make_residuals(call, _stream_of(call, device), primals)

        def prepare(kernel: Kernel, packed: Sequence[bytes]) -> Callable[[], None]:
            pointers = pointers_to(packed)
            runtime().check_launch(_stream_of(call, device), kernel._info, pointers)
            return lambda: runtime().launch(_stream_of(call, device), kernel._info, pointers)

        recorded = [*primals, bytes(residuals)]
        return prepare(self._derivatives["record"], recorded), prepare(grad, [*recorded, *gradients])

    def _make_residuals(self, call: Call, stream: ctypes.c_void_p, primals: Sequence[bytes]) -> Buffer:
        size = ctypes.c_size_t()
        runtime().residual_bytes(stream, self._info, pointers_to(primals), size)
        if size.value == 0:
            return Buffer()
        if not call.arrays:
            # With no library to ask for memory on the device, the runtime gives it. Freeing it waits for the stream.
            memory = Array()
            runtime().alloc(stream, memory, DTYPES["u8"], 1, ctypes.c_int64(size.value))
            weakref.finalize(call, runtime().free, stream, memory)
            return Buffer(memory.data, size.value)
        # No parameter can have this name.
        address, call.arrays["the residuals"] = zero_bytes(next(iter(call.arrays.values())), size.value)
        return Buffer(address, size.value)

    def _derivative(self, role: str) -> "Kernel":
        if role not in self._derivatives:
            raise Error(f"{self.__name__} has no @{role}")
        return self._derivatives[role]

    def _signature(self) -> str:
        return f"{self.__name__}({', '.join(f'{item.name}: {item.spelling}' for item in self._parameters)})"

    def _take_device(self, keywords: dict[str, object]) -> object:
        return None if "device" in self._names else keywords.pop("device", None)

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

    def _pack(self, call: Call, values: Sequence[object]) -> list[bytes]:
        return [call.pack(parameter, value) for parameter, value in zip(self._parameters, values, strict=True)]

    def _pack_with_derivatives(
        self, call: Call, derivative: "Kernel", arguments: Sequence[object], keywords: dict[str, object]
    ) -> tuple[list[bytes], list[bytes]]:
        given = [(item, keywords.pop(item.name, None)) for item in derivative._parameters[len(self._parameters) :]]
        primals = self._pack(call, self._bind(arguments, keywords))
        return primals, [call.pack_derivative(parameter, value) for parameter, value in given]

    def _launch(self, device: object, values: Sequence[object]) -> None:
        self._prepare_launch(device, values)()

    def _prepare_launch(self, device: object, values: Sequence[object]) -> Callable[[], None]:
        call = Call(self.__name__)
        pointers = pointers_to(self._pack(call, values))
        return partial(runtime().launch, _stream_of(call, device), self._info, pointers)


def _stream_of(call: Call, device: object) -> ctypes.c_void_p:
    return stream_for(call.owner, choose_place(call.owner, call.places, device), call.arrays.values())
