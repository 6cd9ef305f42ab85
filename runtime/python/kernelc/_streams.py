"""Devices, and the runtime's stream for each place where work is queued."""

import ctypes
import re
import sys
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field

from ._errors import Error, Fault
from ._runtime import DEVICE_CPU, DEVICE_CUDA_0, runtime


@dataclass(frozen=True)
class Place:
    """The CPU, or one CUDA stream of one GPU."""

    ordinal: int | None = None
    handle: int = 0
    # CuPy destroys a stream with its last reference, and `sync` will need it.
    owner: object = field(default=None, compare=False)

    @property
    def device_name(self) -> str:
        return "cpu" if self.ordinal is None else f"cuda:{self.ordinal}"

    @property
    def device_code(self) -> int:
        return DEVICE_CPU if self.ordinal is None else DEVICE_CUDA_0 + self.ordinal


CPU = Place()
_LEGACY_STREAM = 1  # CUDA's other name for stream 0.

# Streams are never destroyed, since a captured CUDA graph may point to their fault records.
_all_streams: list[ctypes.c_void_p] = []
_streams: dict[Place, ctypes.c_void_p] = {}
_spare_streams: dict[Place, list[ctypes.c_void_p]] = {}
_streams_lock = threading.Lock()


def _cuda_place(ordinal: int, handle: int, owner: object) -> Place:
    return Place(ordinal, 0 if handle == _LEGACY_STREAM else handle, owner)


def cupy_place(ordinal: int) -> Place:
    stream = sys.modules["cupy"].cuda.get_current_stream(ordinal)
    return _cuda_place(ordinal, stream.ptr, stream)


def torch_place(ordinal: int) -> Place:
    stream = sys.modules["torch"].cuda.current_stream(ordinal)
    return _cuda_place(ordinal, stream.cuda_stream, stream)


def _current_place(ordinal: int) -> Place:
    """With no array to go by, follow whichever library has left the default stream."""
    default = Place(ordinal)
    stream_at(default)  # Refuses a GPU that is not there, before the libraries can.
    torch = sys.modules.get("torch")
    if torch and torch.cuda.is_initialized() and (place := torch_place(ordinal)) != default:
        return place
    return cupy_place(ordinal) if sys.modules.get("cupy") else default


def place_of(device: object) -> Place:
    """`device` is a name, or prints as one."""
    name = str(device)
    if name == "cpu":
        return CPU
    if name == "auto":
        try:
            return _current_place(0)
        except Error:
            return CPU
    if match := re.fullmatch(r"cuda(?::([0-9]{1,4}))?", name):
        return _current_place(int(match[1] or 0))
    raise Error(f'{name!r} is not a device; use "cpu", "cuda:N" or "auto"')


def _allows(device: object, place: Place) -> bool:
    """Whether a device that the user named agrees with where the arrays are."""
    return str(device) in ("auto", place.device_name, place.device_name.partition(":")[0])


def choose_place(owner: str, places: Mapping[str, Place], device: object = None) -> Place:
    """Where the named arrays are, which must be one place. `device` is what the user asked for, if anything."""
    if not places:
        return CPU if device is None else place_of(device)
    (first, chosen), *others = places.items()
    if device is not None and not _allows(device, chosen):
        raise Error(f"{owner}: '{first}' is on {chosen.device_name}, but the device given is '{device}'")
    for name, place in others:
        if place.ordinal != chosen.ordinal:
            raise Error(f"{owner}: '{name}' is on {place.device_name}, but '{first}' is on {chosen.device_name}")
        if place.handle != chosen.handle:
            raise Error(f"{owner}: the libraries of '{first}' and '{name}' have different current streams")
    return chosen


def _create_stream(place: Place) -> ctypes.c_void_p:
    stream = ctypes.c_void_p()
    if place.ordinal is None:
        runtime().stream_create(stream, b"cpu")
    else:
        runtime().stream_from_cuda(stream, place.handle, place.ordinal)
    _all_streams.append(stream)
    return stream


def stream_at(place: Place) -> ctypes.c_void_p:
    if place not in _streams:
        with _streams_lock:
            if place not in _streams:
                _streams[place] = _create_stream(place)
    return _streams[place]


def borrow_stream(place: Place) -> ctypes.c_void_p:
    """A runtime stream that nobody else uses. On a GPU it queues on the same CUDA stream as the shared one."""
    with _streams_lock:
        spare = _spare_streams.setdefault(place, [])
        return spare.pop() if spare else _create_stream(place)


def return_stream(place: Place, stream: ctypes.c_void_p) -> None:
    """Takes no lock, since the garbage collector may call it at any moment."""
    _spare_streams[place].append(stream)


def sync() -> None:
    """Waits for all launches. Raises `Fault` if any has faulted, with one line for each stream where one did."""
    errors: list[Error] = []
    for stream in list(_all_streams):
        try:
            runtime().sync(stream)
        except Error as error:
            errors.append(error)
    if errors:
        kind = Fault if all(isinstance(error, Fault) for error in errors) else Error
        raise kind("\n".join(map(str, errors)))
