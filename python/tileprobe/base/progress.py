"""Tells on standard error what a long search or a long list of jobs is busy with."""

import contextlib
import os
import time

_QUIET_SECONDS = {True: 1.0, False: 10.0}  # Before the first line, by whether it is a terminal.
_SECONDS_BETWEEN_LINES = {True: 0.2, False: 5.0}
_BAR_WIDTH = 20
_ERASE_LINE = "\r\x1b[K"


class Progress:
    """A terminal gets one line that is written over, and anything else a line now and then."""

    def __init__(self) -> None:
        self.done = 0
        self._step = ""
        self._count = 0
        self._overwrites = os.isatty(2) and os.environ.get("TERM") != "dumb"
        self._start = time.monotonic()
        self._next = self._start + _QUIET_SECONDS[self._overwrites]
        self._is_shown = False

    def begin(self, step: str, count: int = 0) -> None:
        """A step with a known `count` of jobs gets a bar, which follows `done`."""
        self._step, self._count, self.done = step, count, 0

    def tick(self, trials: int = 0) -> None:
        if (now := time.monotonic()) < self._next:
            return
        self._next = now + _SECONDS_BETWEEN_LINES[self._overwrites]
        line = f"tileprobe: {self._step} (trial {trials}, {now - self._start:.0f} s)"
        if self._count:
            bar = "#" * (_BAR_WIDTH * self.done // self._count)
            line = (
                f"tileprobe: {self._step} [{bar:.<{_BAR_WIDTH}}] {self.done}/{self._count} ({now - self._start:.0f} s)"
            )
        with contextlib.suppress(OSError):
            if self._overwrites:
                self._is_shown = True
                line = _ERASE_LINE + line[: (os.get_terminal_size(2).columns or len(line) + 1) - 1]
            os.write(2, (line if self._overwrites else f"{line}\n").encode())

    def clear(self) -> None:
        if self._is_shown:
            with contextlib.suppress(OSError):
                os.write(2, _ERASE_LINE.encode())
        self._is_shown = False
