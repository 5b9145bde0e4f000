"""The device's queue of work. Work is done at once; while a graph is being captured, the graph is told of it too."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

__tracebackhide__ = True

_Result = TypeVar("_Result")


class Capture(Protocol):
    def record(self, work: Callable[..., _Result], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> _Result:
        """Does the work, and keeps it for a replay."""


capture: Capture | None = None


def submit(work: Callable[..., _Result], /, *arguments: Any, **keywords: Any) -> _Result:
    """Every tensor that the work reads or writes must be among the arguments."""
    global capture
    if capture is None:
        return work(*arguments, **keywords)
    recording, capture = capture, None  # The work is one step, whatever it is made of.
    try:
        return recording.record(work, arguments, keywords)
    finally:
        capture = recording
