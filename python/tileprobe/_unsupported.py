"""What the vendor's Python packages have and tileprobe lacks."""

import sys
from collections.abc import Callable

from tileprobe.base import frames

_listeners: list[Callable[["UnsupportedError"], object]] = []


class UnsupportedError(NotImplementedError):
    """The test may well be right, but it uses something that tileprobe does not simulate."""

    def __init__(self, what: str, where: frames.Location | None = None) -> None:
        super().__init__(what, where)
        self.sentence = f"tileprobe does not support {what}"
        self.where = where

    def __str__(self) -> str:
        return frames.prefix(self.where) + self.sentence


class UnsupportedNameError(UnsupportedError, AttributeError):
    """Also an AttributeError, so that `hasattr` works."""


class UnsupportedModuleError(UnsupportedError, ImportError):
    """Also an ImportError, so that an optional import works."""


def unsupported(what: str) -> UnsupportedError:
    """To be raised. It counts against the verdict from here on, whether or not the test catches it."""
    return unsupported_at(what, None)


def unsupported_at(what: str, where: frames.Location | None) -> UnsupportedError:
    """For a line that is translated and not run. Without one, it is the line that is running."""
    return _announce(UnsupportedError(what, where or frames.location_of_call(sys._getframe())))


def unsupported_name(owner: str, name: str) -> AttributeError:
    """To be raised by the `__getattr__` of a module or a class, which libraries also call as they look around."""
    asker = sys._getframe(1).f_back
    if name.startswith("__") or asker is None or not frames.is_users(asker.f_code.co_filename):
        return AttributeError(f"{owner} has no attribute {name!r}")
    error = UnsupportedNameError(f"{owner}.{name} (or it is misspelt)", frames.location_of_call(asker))
    _announce(error)
    return error


def unsupported_module(name: str) -> UnsupportedError:
    return _announce(UnsupportedModuleError(f"the module {name}", frames.location_of_call(sys._getframe())))


def on_unsupported(listener: Callable[[UnsupportedError], object]) -> None:
    _listeners.append(listener)


def _announce(error: UnsupportedError) -> UnsupportedError:
    for listener in _listeners:
        listener(error)
    return error
