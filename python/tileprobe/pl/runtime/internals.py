"""The inside of upstream's compiler. A module may name it, as in an annotation; only its use is unsupported."""

from collections.abc import Callable
from typing import NoReturn

from tileprobe._unsupported import unsupported


class Internal:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> "Internal":
        if name.startswith("__"):
            raise AttributeError(name)
        return Internal(f"{self._name}.{name}")

    def __call__(self, *_: object, **__: object) -> NoReturn:
        raise unsupported(f"{self._name} (or it is misspelt)")

    __instancecheck__ = __call__


def internals_of(module: str) -> Callable[[str], Internal]:
    """A `__getattr__` for a module."""
    return Internal(module).__getattr__
