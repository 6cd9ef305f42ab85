"""The writes that a tape can record, besides launches."""

from collections.abc import Callable

from ._calls import Call
from ._recording import stream_for
from ._runtime import runtime
from ._streams import CPU, choose_place


def zero(array: object) -> None:
    """Zeroes an array or a texture, in the order of the current stream."""
    call = Call("zero")
    description = call.add_array("array", array, mutable=True)
    runtime().zero(stream_for(call.owner, call.places["array"], [array]), description)


def copy(destination: object, source: object) -> None:
    """Copies between arrays or textures of one type and shape, which may overlap. Between the host and a GPU it waits
    for the current stream, and raises its faults."""
    call = Call("copy")
    sides = call.add_array("destination", destination, mutable=True), call.add_array("source", source, mutable=False)
    transfer(call, runtime().copy, *sides)


def transfer(call: Call, function: Callable[..., None], *arguments: object) -> None:
    """Calls a function of the runtime that copies between the two arrays of `call`."""
    on_gpu = {name: place for name, place in call.places.items() if place != CPU}
    stream = stream_for(call.owner, choose_place(call.owner, on_gpu), call.arrays.values())
    function(stream, *arguments)
    if len(on_gpu) == 1:
        runtime().sync(stream)
