"""Messages to standard error, and checks that raise."""

import enum
import functools
import sys
from typing import NoReturn

__all__ = [
    "InternalError",
    "LogLevel",
    "check",
    "get_log_level",
    "internal_check",
    "log_debug",
    "log_error",
    "log_event",
    "log_fatal",
    "log_info",
    "log_warn",
    "raise_error",
    "set_log_level",
]


class LogLevel(enum.IntEnum):
    DEBUG = 0
    INFO = 1
    WARN = 2
    ERROR = 3
    FATAL = 4
    EVENT = 5
    NONE = 6


class InternalError(Exception):
    """A broken invariant."""


_ERRORS = {
    kind.__name__: kind
    for kind in (ValueError, TypeError, RuntimeError, NotImplementedError, IndexError, AssertionError, InternalError)
}
_threshold = LogLevel.ERROR


def set_log_level(level: LogLevel) -> None:
    global _threshold
    _threshold = LogLevel(level)


def get_log_level() -> LogLevel:
    return _threshold


def _log(level: LogLevel, message: str) -> None:
    if level >= _threshold:
        print(f"[{level.name}] {message}", file=sys.stderr)


log_debug = functools.partial(_log, LogLevel.DEBUG)
log_info = functools.partial(_log, LogLevel.INFO)
log_warn = functools.partial(_log, LogLevel.WARN)
log_error = functools.partial(_log, LogLevel.ERROR)
log_fatal = functools.partial(_log, LogLevel.FATAL)
log_event = functools.partial(_log, LogLevel.EVENT)


def raise_error(error_type: str, message: str) -> NoReturn:
    raise _ERRORS.get(error_type, Exception)(message)


def check(condition: bool, message: str) -> None:
    if not condition:
        raise ValueError(message)


def internal_check(condition: bool, message: str) -> None:
    if not condition:
        raise InternalError(message)
