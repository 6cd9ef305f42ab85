"""Kernels as functions of PyTorch's autograd. `import kernelc` leaves this module, and so PyTorch, unloaded."""

import ctypes
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from ._calls import Call, Parameter, pointers_to
from ._errors import Error
from ._kernel import Kernel, _stream_of
from ._runtime import Buffer, runtime

__all__ = ["function"]


def function(kernel: Kernel) -> Callable[..., Any]:
    """A kernel with `@grad`, as a differentiable function of tensors.

    It takes the kernel's arguments, changes the `mut` tensors in place and returns them: one by itself, or else a
    tuple. A value such as `a: f32` has a gradient if it is given as a tensor.
    """
    kernel._derivative("grad")

    def call(*arguments: object, **keywords: object) -> Any:
        given: Sequence[Any] = kernel._bind(arguments, keywords)
        step = _Step(kernel, given)
        # Autograd follows a change to a view only if that is a function's first tensor and its one result.
        staged = [i for i in step.results if step.records and given[i]._is_view()]
        if staged:
            step.check(given)
        changed = _Function.apply(step, *(value.clone() if i in staged else value for i, value in enumerate(given)))
        results = [given[i].copy_(new) if i in staged else new for i, new in zip(step.results, changed, strict=True)]
        return results[0] if len(results) == 1 else tuple(results)

    call.__name__ = call.__qualname__ = kernel.__name__
    call.__doc__ = kernel.__doc__
    return call


def _needs_gradient(value: object) -> bool:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, (list, tuple)):
        return any(map(_needs_gradient, value))
    return isinstance(value, torch.Tensor) and value.requires_grad


def _bytes_of(residuals: Any) -> bytes:
    return bytes(Buffer(residuals.data_ptr(), residuals.numel()))


class _Step:
    """One call, from its forward launch to its backward one. Parameters go by their numbers."""

    def __init__(self, kernel: Kernel, values: Sequence[Any]) -> None:
        self.kernel, self.grad = kernel, kernel._derivative("grad")
        self.parameters = kernel._parameters
        self.buffers = {
            kernel._names.index(item.derivative_of): item for item in self.grad._parameters if item.derivative_of
        }
        self.records = torch.is_grad_enabled() and _needs_gradient(list(values))
        call = Call(kernel.__name__)
        # Values are packed now, so that later changes to them cannot reach the backward launch.
        self.packed = kernel._pack(call, values)
        self.in_memory = [i for i, item in enumerate(self.parameters) if item.name in call.arrays]
        self.tensors = [i for i in self.in_memory if isinstance(values[i], torch.Tensor)]
        self.results = [i for i in self.tensors if self.parameters[i].mutable]
        self.device = values[self.tensors[0]].device if self.tensors else torch.device("cpu")
        for number, value in enumerate(values):
            if reason := self._refusal(number, value):
                raise Error(f"{kernel.__name__}: '{self.parameters[number].name}' {reason}")

    def _refusal(self, number: int, value: Any) -> str | None:
        is_tensor, mutable = isinstance(value, torch.Tensor), self.parameters[number].mutable
        if number in self.in_memory and not is_tensor and hasattr(value, "strides"):
            return f"must be a tensor, not {type(value).__name__}"
        if not self.records:
            return None
        if mutable and not is_tensor and number in self.buffers:
            return "is a differentiated surface, which autograd cannot follow; use kernelc.Tape"
        if not _needs_gradient(value):
            return None
        if not is_tensor:
            return "holds a tensor that requires grad, but only a whole tensor can get a gradient"
        if number not in self.buffers:
            return "requires grad, but the kernel's @grad does not list it; detach it"
        if mutable and (value._base if value._is_view() else value).is_leaf:
            return "is mut, but it is a leaf that requires grad, or a view of one; clone it"
        return None

    def check(self, values: Sequence[Any]) -> None:
        self.kernel._prepare_vjp(values, {})

    def _pack(self, call: Call, values: Mapping[int, Any]) -> list[bytes]:
        return [
            call.pack(item, values[i]) if i in self.in_memory else self.packed[i]
            for i, item in enumerate(self.parameters)
        ]

    def forward(self, values: Sequence[Any]) -> Any:
        """Returns the residuals, if a gradient may be wanted."""
        call = Call(self.kernel.__name__)
        packed = self._pack(call, dict(enumerate(values)))
        stream, size = _stream_of(call, None), ctypes.c_size_t()
        if not self.records:
            return runtime().launch(stream, self.kernel._info, pointers_to(packed))
        runtime().residual_bytes(stream, self.kernel._info, pointers_to(packed), size)
        residuals = torch.empty(size.value, dtype=torch.uint8, device=self.device)
        runtime().launch(stream, self.kernel._derivative("record")._info, pointers_to([*packed, _bytes_of(residuals)]))
        return residuals

    def backward(
        self, values: dict[int, Any], residuals: Any, seeds: Mapping[int, Any], wanted: Mapping[int, Any]
    ) -> dict[int, Any]:
        """`seeds` has the gradients of the results, and `wanted` the shapes of the arguments that need one."""
        if unlisted := [self.parameters[i].name for i in seeds if i not in self.buffers]:
            raise Error(
                f"{self.kernel.__name__}: the gradient passes through '{unlisted[0]}', which @grad does not list"
            )
        gradients = {i: self._buffer(self.buffers[i], shape, None) for i, shape in wanted.items() if i not in seeds}
        gradients |= {i: self._buffer(self.buffers[i], seed.shape, seed) for i, seed in seeds.items()}
        # A native `replay` writes.
        values |= {i: values[i].clone() for i in self.tensors if self.grad._parameters[i].written}

        call = Call(self.kernel.__name__)
        packed = [*self._pack(call, values), _bytes_of(residuals)]
        packed += [call.pack_derivative(item, gradients.get(i)) for i, item in self.buffers.items()]
        runtime().launch(_stream_of(call, None), self.grad._info, pointers_to(packed))
        return gradients

    def _buffer(self, parameter: Parameter, shape: Sequence[int], seed: Any) -> Any:
        """Always new memory: the launch zeroes a seed, which belongs to autograd."""
        is_double = parameter.type is not None and parameter.type.dtype.base == np.float64
        buffer = torch.empty(shape, dtype=torch.float64 if is_double else torch.float32, device=self.device)
        return buffer.zero_() if seed is None else buffer.copy_(seed)


class _Function(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    @staticmethod
    def forward(context: Any, step: _Step, *values: Any) -> tuple[Any, ...]:
        residuals = step.forward(values)
        results = tuple(values[i] for i in step.results)
        context.mark_dirty(*results)
        context.set_materialize_grads(False)
        if step.records:
            context.step = step
            context.wanted = {i: (item.shape, item.device) for i, item in enumerate(values) if _needs_gradient(item)}
            # Autograd refuses a saved tensor that has changed. Those that the gradient does not read are free to.
            context.read = [i for i in step.tensors if step.grad._parameters[i].read]
            context.save_for_backward(residuals, *(values[i] for i in context.read))
            context.unread = {
                i: values[i].detach() if i in step.tensors else values[i]
                for i in step.in_memory
                if i not in context.read
            }
        return results

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator, unused-ignore]
    def backward(context: Any, *seeds: Any) -> tuple[Any, ...]:
        step, (residuals, *read) = context.step, context.saved_tensors
        gradients = step.backward(
            context.unread | dict(zip(context.read, read, strict=True)),
            residuals,
            {i: seed for i, seed in zip(step.results, seeds, strict=True) if seed is not None},
            {i: shape for i, (shape, _) in context.wanted.items()},
        )
        # Autograd converts each to the type of its argument.
        wanted = {i: gradients[i].to(device) for i, (_, device) in context.wanted.items()}
        return None, *map(wanted.get, range(len(step.parameters)))
