"""The writes that a tape can record, besides launches."""

from ._calls import Call
from ._recording import stream_for
from ._runtime import runtime
from ._streams import CPU, choose_place


def zero(array: object) -> None:
    """Zeroes an array, in the order of the current stream."""
    call = Call("zero")
    description = call.add_array("array", array, mutable=True)
    runtime().zero(stream_for(call.owner, call.places["array"], [array]), description)


def copy(destination: object, source: object) -> None:
    """Copies between arrays of one type and shape, which may overlap. Between the host and a GPU it waits for the
    current stream, and raises its faults."""
    call = Call("copy")
    sides = call.add_array("destination", destination, mutable=True), call.add_array("source", source, mutable=False)
    on_gpu = {name: place for name, place in call.places.items() if place != CPU}
    stream = stream_for(call.owner, choose_place(call.owner, on_gpu), call.arrays.values())
    runtime().copy(stream, *sides)
    if len(on_gpu) == 1:
        runtime().sync(stream)
