"""Notices a program that prints its failure and then exits with 0, as many of the vendor's samples do."""

import contextlib
import os
import re
import select
import signal
import sys
from typing import NoReturn

from tileprobe.base import processes

_FAILURE = re.compile(
    rb"\b(test|check|case|result|verif\w+|compar\w+|precision|accuracy)\b\D{0,40}\bfail(ed)?\b(?!\W*[:=]\s*0)"
    rb"|\bresult error\b|^\W*fail(ed)?\W*$|: fail(ed)?\W*$",
    re.IGNORECASE,
)
_SUCCESS = re.compile(rb"^\W*test pass", re.IGNORECASE)
_LONGEST_LINE = 200

_exit_now = os._exit


class Transcript:
    """While it is entered, standard output passes through a process of its own, which C and Python both reach."""

    def __init__(self) -> None:
        self.failure = ""  # The line that announced one.

    def __enter__(self) -> "Transcript":
        _flush()
        self._stdout = os.dup(1)
        source, sink = os.pipe()
        self._answers, answer = os.pipe()
        # Both ends stay open here: the relay may have seen the end of the output, and left, before it is told.
        self._heard_done, self._done = os.pipe()
        self._relay = os.fork()
        if self._relay == 0:
            os.close(sink)
            os.close(self._done)
            _relay(source, self._heard_done, answer)
        os.dup2(sink, 1)
        for descriptor in (source, sink, answer):
            os.close(descriptor)
        return self

    def __exit__(self, *_: object) -> None:
        _flush()
        os.dup2(self._stdout, 1)
        with contextlib.suppress(OSError):
            os.write(self._done, b".")
            self.failure = os.read(self._answers, _LONGEST_LINE).decode(errors="replace").strip()
            os.waitpid(self._relay, 0)
        for descriptor in (self._stdout, self._answers, self._heard_done, self._done):
            os.close(descriptor)


def _flush() -> None:
    processes.flush_c_streams()
    with contextlib.suppress(OSError, ValueError, AttributeError):
        sys.stdout.flush()


def _relay(source: int, done: int, answer: int) -> NoReturn:
    try:
        # It ends by itself once the worker is gone, after passing on the last words.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
        failure = unfinished = b""
        while source in select.select([source, done], [], [])[0] and (chunk := os.read(source, 1 << 16)):
            *lines, unfinished = (unfinished[:_LONGEST_LINE] + chunk).split(b"\n")
            failure = _verdict(lines, failure)
            with contextlib.suppress(OSError):
                while chunk:
                    chunk = chunk[os.write(1, chunk) :]
        os.write(answer, _verdict([unfinished], failure))
    finally:
        _exit_now(0)


def _verdict(lines: list[bytes], failure: bytes) -> bytes:
    """A line about one element does not count if the program's last word is that it passed."""
    for line in (line[:_LONGEST_LINE] for line in lines):
        if _FAILURE.search(line):
            failure = line
        elif _SUCCESS.search(line) and not re.match(rb"\W*test fail", failure, re.IGNORECASE):
            failure = b""
    return failure
