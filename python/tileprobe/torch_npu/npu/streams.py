"""Streams and events. Work is done as it is submitted, so there is never anything to wait for."""

import contextlib
import functools
import itertools
import time
from collections.abc import Iterator
from typing import Any

import torch

from tileprobe.torch_npu.npu.devices import index_of

__all__ = ["Event", "Stream", "current_stream", "default_stream", "set_stream", "stream"]

_handles = itertools.count(1)
_current: dict[int, "Stream"] = {}


class Event:
    def __init__(self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False) -> None:
        self._recorded_at: float | None = None

    def record(self, stream: "Stream | None" = None) -> None:
        self._recorded_at = time.perf_counter()

    def elapsed_time(self, end_event: "Event") -> float:
        """Milliseconds of the simulation, which say nothing about hardware."""
        if self._recorded_at is None or end_event._recorded_at is None:
            raise RuntimeError("both events must be recorded before the time between them is asked for")
        return (end_event._recorded_at - self._recorded_at) * 1e3

    def query(self) -> bool:
        return True

    def wait(self, stream: "Stream | None" = None) -> None: ...
    def synchronize(self) -> None: ...


class Stream:
    def __init__(self, device: Any = None, priority: int = 0, **_: object) -> None:
        self.device_index = index_of(device)
        self.device = torch.device("npu", self.device_index)
        self.priority = priority
        self.npu_stream = self.stream_id = next(_handles)
        self._outer: list[Stream] = []

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record(self)
        return event

    def query(self) -> bool:
        return True

    def wait_event(self, event: Event) -> None: ...
    def wait_stream(self, stream: "Stream") -> None: ...
    def synchronize(self) -> None: ...

    def __enter__(self) -> "Stream":
        self._outer.append(current_stream(self.device))
        set_stream(self)
        return self

    def __exit__(self, *_: object) -> None:
        set_stream(self._outer.pop())


_default = functools.cache(Stream)


def default_stream(device: Any = None) -> Stream:
    return _default(index_of(device))


def current_stream(device: Any = None) -> Stream:
    return _current.get(index_of(device)) or default_stream(device)


def set_stream(stream: Stream) -> None:
    _current[stream.device_index] = stream


@contextlib.contextmanager
def stream(stream: Stream | None) -> Iterator[None]:
    with stream or contextlib.nullcontext():
        yield
