"""Makes C++ functions callable as operators of torch.ops, and as functions of a module."""

import functools
import inspect
import re
import types
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import torch

__tracebackhide__ = True

Entry = Callable[..., Any]  # Takes every argument, by its place.

_OPERATORS_AND_SPACES = re.compile(r'\bTORCH_LIBRARY\w*\s*\(\s*(\w+)|\.(?:def|impl)\s*\(\s*"(\w+)')


@functools.cache
def _library(space: str) -> Any:
    """Kept, since its operators go with it."""
    return torch.library.Library(space, "FRAGMENT")


def define(space: str, schema: str) -> None:
    _library(space).define(schema)


def define_by_types(space: str, name: str, parameters: list[str], results: list[str]) -> None:
    named = ", ".join(f"{kind} _{place}" for place, kind in enumerate(parameters))
    define(space, f"{name}({named}) -> ({', '.join(results)})")


def implement(space: str, name: str, key: str, entry: Entry) -> None:
    def kernel(*arguments: Any, **keywords: Any) -> Any:
        # The dispatcher leaves out what has its default value.
        rest = _overload(space, name)._schema.arguments[len(arguments) :]
        return entry(*arguments, *(keywords.get(each.name, each.default_value) for each in rest))

    _library(space).impl(name, kernel, key)


def call_operator(name: str, overload: str, arguments: Sequence[Any]) -> Any:
    space, _, bare = name.partition("::")
    found = _overload(space, f"{bare}.{overload}")
    pairs = list(zip(found._schema.arguments, arguments, strict=True))
    with torch._C._AutoDispatchBelowAutograd():
        return found(
            *(value for each, value in pairs if not each.kwarg_only),
            **{each.name: value for each, value in pairs if each.kwarg_only},
        )


def refuse_operators(code: str, error: Exception) -> None:
    """Those that a source would have registered, had it compiled."""

    def refuse(*_: object, **__: object) -> NoReturn:
        raise error

    space = ""
    for opened, name in _OPERATORS_AND_SPACES.findall(code):
        space = opened or space
        if name and space:
            setattr(getattr(torch.ops, space), name, refuse)


def export(module: types.ModuleType, name: str, entry: Entry, count: int, named: list[tuple[str, list[Any]]]) -> None:
    """`named` has each parameter's name and default, if any. An earlier function of that name is tried first."""
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    described = named or [(f"arg{place}", []) for place in range(count)]
    parameters = [
        inspect.Parameter(word, kind, default=(*default, inspect.Parameter.empty)[0]) for word, default in described
    ]
    signature = inspect.Signature(parameters, __validate_parameters__=False)
    overloads: list[tuple[inspect.Signature, Entry]] = [
        *getattr(vars(module).get(name), "overloads", []),
        (signature, entry),
    ]

    def function(*arguments: Any, **keywords: Any) -> Any:
        for signature, entry in overloads:
            try:
                bound = signature.bind(*arguments, **keywords)
            except TypeError:
                continue
            bound.apply_defaults()
            return entry(*bound.args)
        raise TypeError(f"{name}(): incompatible function arguments; it takes {overloads[0][0]}")

    function.__name__ = function.__qualname__ = name
    vars(function)["overloads"] = overloads
    setattr(module, name, function)


def _overload(space: str, name: str) -> Any:
    bare, _, overload = name.partition(".")
    return getattr(getattr(getattr(torch.ops, space), bare), overload or "default")
