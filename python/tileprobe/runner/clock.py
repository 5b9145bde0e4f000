"""How --timeout is shared out. Kernels give up first and host code next, so that each is reported within the limit."""

import time

TIMED_OUT = 124  # The exit status of timeout(1).
MOST_MARGIN = 3.0  # Seconds by which a kernel gives up early.


class Clock:
    def __init__(self, limit: float) -> None:
        """Starts now. A limit of 0 is none."""
        self._limit = limit
        self._end = time.monotonic() + limit
        self._margin = min(limit / 5, MOST_MARGIN)

    def is_up(self) -> bool:
        return bool(self._limit) and time.monotonic() >= self._end

    def left(self) -> float | None:
        return self._left(0)

    def left_for_host(self) -> float | None:
        return self._left(self._margin / 4)

    def left_for_kernels(self) -> float | None:
        return self._left(self._margin)

    def overdue(self, subject: str) -> str:
        return f"{subject} did not end within the time limit of {self._limit:g} s (--timeout)"

    def _left(self, margin: float) -> float | None:
        return max(self._end - margin - time.monotonic(), 1e-3) if self._limit else None
