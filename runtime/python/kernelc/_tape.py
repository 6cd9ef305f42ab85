"""Records launches, and runs their gradients in reverse."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ._arrays import view_like
from ._calls import Call
from ._errors import Error
from ._recording import Recording, paused, this_thread
from ._runtime import ERROR_GRADIENT, Array, BackwardFunction, CustomStep, ForwardFunction, Gradient, runtime
from ._streams import choose_place


class _Exceptions:
    """Carries an exception from a callback through the C code that called it."""

    def __init__(self) -> None:
        self._caught: list[BaseException] = []

    def status_of(self, function: Callable[[], object]) -> int:
        try:
            function()
        except BaseException as exception:
            self._caught.append(exception)
            return ERROR_GRADIENT
        return 0

    @contextmanager
    def raised_again(self) -> Iterator[None]:
        try:
            yield
        except Error:
            if self._caught:
                raise self._caught.pop() from None
            raise


def _views(arrays: Sequence[object], gradients: Any) -> list[Any]:
    return [view_like(array, gradients[index]) if gradients[index].data else None for index, array in enumerate(arrays)]


class Tape:
    """Inside `with`, it records this thread's launches, `zero` and `copy`, and keeps their arrays alive.

    They must all be on one device and stream, and nothing else may write to those arrays until `reset`.
    """

    def __init__(self) -> None:
        self._recording = Recording()
        self._exceptions = _Exceptions()

    def __enter__(self) -> "Tape":
        if this_thread.recording is not None:
            raise Error("a tape is already recording on this thread")
        this_thread.recording = self._recording
        return self

    def __exit__(self, *_: object) -> None:
        this_thread.recording = None

    def backward(self, gradients: Iterable[tuple[Any, Any]]) -> None:
        """Takes (array, gradient) pairs. Seeds go in, and gradients by the arrays' first values come out."""
        call = Call("backward")
        items = [_describe_pair(call, f"gradients[{index}]", pair) for index, pair in enumerate(gradients)]
        if not items:
            return
        self._recording.open_at(call.owner, choose_place(call.owner, call.places))
        with paused(), self._exceptions.raised_again():
            runtime().tape_backward(self._recording.tape, (Gradient * len(items))(*items), len(items))

    def reset(self) -> None:
        """Forgets the steps and lets go of their arrays, but keeps the tape's own memory for the next ones."""
        if self._recording.tape:
            runtime().tape_reset(self._recording.tape)
        self._recording.kept.clear()

    def custom(
        self,
        forward: Callable[[], object],
        backward: Callable[[list[Any], list[Any]], object],
        *,
        inputs: Sequence[object],
        outputs: Sequence[object],
    ) -> None:
        """Calls `forward()`, which reads `inputs` and writes `outputs`, and records it if the tape is recording.

        `backward(input_gradients, output_gradients)` adds to the first, and zeroes the second where `forward` assigned.
        Those are views of the tape's memory, for use during that call alone; None for an array with no floats.
        """
        if this_thread.recording is not self._recording:
            forward()
            return
        inputs, outputs = _as_list("inputs", inputs), _as_list("outputs", outputs)
        call, exceptions = Call(getattr(forward, "__name__", "custom")), self._exceptions

        def run_backward(_stream: int, _user: int, of_inputs: Any, of_outputs: Any) -> int:
            return exceptions.status_of(lambda: backward(_views(inputs, of_inputs), _views(outputs, of_outputs)))

        step = CustomStep(
            call.owner.encode(),
            *_describe_all(call, "inputs", inputs, mutable=False),
            *_describe_all(call, "outputs", outputs, mutable=True),
            ForwardFunction(lambda _stream, _user: exceptions.status_of(forward)),
            BackwardFunction(run_backward),
        )
        self._recording.open_at(call.owner, choose_place(call.owner, call.places))
        self._recording.keep([step])
        with paused(), exceptions.raised_again():
            runtime().tape_custom(self._recording.tape, step)


def _as_list(name: str, arrays: object) -> list[object]:
    """An array would iterate too, over its rows."""
    if not isinstance(arrays, (tuple, list)):
        raise Error(f"custom: '{name}' must be a list of arrays, not {type(arrays).__name__}")
    return list(arrays)


def _describe_pair(call: Call, name: str, pair: object) -> Gradient:
    if not isinstance(pair, (tuple, list)) or len(pair) != 2:
        raise Error(f"{call.owner}: '{name}' must be a pair of an array and its gradient")
    array = call.add_array(f"{name}.array", pair[0], mutable=False)
    return Gradient(array, call.add_array(f"{name}.gradient", pair[1], mutable=True))


def _describe_all(call: Call, name: str, arrays: Sequence[object], *, mutable: bool) -> tuple[Any, int]:
    described = [call.add_array(f"{name}[{index}]", array, mutable=mutable) for index, array in enumerate(arrays)]
    return (Array * len(described))(*described), len(described)
