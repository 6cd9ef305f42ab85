"""The C tape behind a `Tape`, and which one a thread's launches go to."""

import ctypes
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ._errors import Error
from ._runtime import runtime
from ._streams import Place, borrow_stream, return_stream, stream_at


def _release(place: Place, stream: ctypes.c_void_p, tape: ctypes.c_void_p) -> None:
    runtime().tape_destroy(tape)
    return_stream(place, stream)


class Recording:
    """The first step tells the place. The C tape then records for good, on a runtime stream that only it uses, so the
    launches of other threads stay out of it."""

    def __init__(self) -> None:
        self.place: Place | None = None
        self.stream = ctypes.c_void_p()
        self.tape = ctypes.c_void_p()
        self.kept: dict[int, object] = {}

    def open_at(self, owner: str, place: Place) -> None:
        if self.place is None:
            self._open(place)
        elif place.ordinal != self.place.ordinal:
            raise Error(f"{owner} is on {place.device_name}, but the tape is on {self.place.device_name}")
        elif place != self.place:
            raise Error(f"{owner}: the current CUDA stream is not the one that the tape records")

    def keep(self, objects: Iterable[object]) -> None:
        self.kept.update((id(item), item) for item in objects)

    def _open(self, place: Place) -> None:
        self.stream = borrow_stream(place)
        try:
            runtime().tape_create(self.tape, self.stream)
        except Error:
            return_stream(place, self.stream)
            raise
        weakref.finalize(self, _release, place, self.stream, self.tape).atexit = False
        runtime().tape_begin(self.tape)
        self.place = place


class _Thread(threading.local):
    recording: Recording | None = None


this_thread = _Thread()


@contextmanager
def paused() -> Iterator[None]:
    recording, this_thread.recording = this_thread.recording, None
    try:
        yield
    finally:
        this_thread.recording = recording


def stream_for(owner: str, place: Place, arrays: Iterable[object]) -> ctypes.c_void_p:
    """The stream for work on these arrays. If this thread has a tape, that records the work and keeps the arrays."""
    recording = this_thread.recording
    if recording is None:
        return stream_at(place)
    recording.open_at(owner, place)
    recording.keep(arrays)
    return recording.stream
