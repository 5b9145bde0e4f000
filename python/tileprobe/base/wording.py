"""Puts names and exceptions into text that a report can hold."""

import contextlib

_LONGEST_MESSAGE = 300


def printable(text: str) -> str:
    """Spells out the bytes that are not UTF-8, which a file name or a message may hold."""
    return text.encode(errors="backslashreplace").decode()


def exit_status(error: BaseException) -> int:
    if isinstance(error, SystemExit) and (error.code is None or isinstance(error.code, int)):
        return (error.code or 0) % 256
    return 1


def describe(error: BaseException) -> str:
    """One line: "AssertionError: Tensor-likes are not close!"."""
    if isinstance(error, SystemExit) and isinstance(error.code, int):
        return f"exit status {exit_status(error)}"
    text = ""
    with contextlib.suppress(Exception):
        text = str(error).strip().partition("\n")[0]
    if len(text) > _LONGEST_MESSAGE:
        text = text[:_LONGEST_MESSAGE] + "..."
    return printable(f"{type(error).__name__}: {text}" if text else type(error).__name__)
