"""The table of the calls that the translator answers itself."""

from collections.abc import Callable
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])

INTRINSICS: dict[str, Callable[..., Any]] = {}


def intrinsic(*names: str) -> Callable[[_Function], _Function]:
    def register(function: _Function) -> _Function:
        INTRINSICS.update(dict.fromkeys(names, function))
        return function

    return register
