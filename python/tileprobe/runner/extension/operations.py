"""Makes a call of ATen's C++ functions and methods with the Python ones of the same names."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch

__tracebackhide__ = True

_Call = tuple[list[Any], dict[str, Any]]


class Options(NamedTuple):
    """at::TensorOptions"""

    dtype: Any
    device: Any


def function(name: str, arguments: list[Any]) -> Any:
    if name.endswith("_out"):
        out, *operands = arguments
        result = function(name.removesuffix("_out"), operands)
        return out.resize_(result.shape).copy_(result)
    found = getattr(torch, name, None) or getattr(torch.nn.functional, name, None)
    return _adapted(name, found, arguments) if callable(found) else method(name, arguments)


def method(name: str, arguments: list[Any]) -> Any:
    match name, arguments:
        case _, [None, *_]:
            raise RuntimeError(f"{name} is called on a tensor that is undefined")
        case "index", [tensor, indices]:
            return tensor[_indices(indices)]
        case "index_put_", [tensor, indices, value]:
            return tensor.__setitem__(_indices(indices), value)
        case "assign", [tensor, value]:
            return tensor.__setitem__(..., value)
        case "to", [tensor, *rest]:
            given, keywords = _with_options(rest)
            return tensor.to(**keywords | _flags(given)) if keywords else tensor.to(*given)
    owner = type(arguments[0])
    return _adapted(name, getattr(owner, name) if hasattr(owner, name) else getattr(torch.ops.aten, name), arguments)


def _flags(values: list[Any]) -> dict[str, Any]:
    return dict(zip(("non_blocking", "copy", "memory_format"), values, strict=False))


def _indices(indices: list[Any]) -> tuple[Any, ...]:
    return tuple(... if isinstance(index, str) else index for index in indices)


def _with_options(arguments: list[Any]) -> _Call:
    options = next((each for each in arguments if isinstance(each, Options)), Options(None, None))
    keywords = {name: value for name, value in options._asdict().items() if value is not None}
    return [each for each in arguments if not isinstance(each, Options)], keywords


def _adapted(name: str, python: Callable[..., Any], arguments: list[Any]) -> Any:
    """Python refuses a wrong form before it does anything, so each is simply tried."""
    refusal = None
    for given, keywords in _forms(name, arguments):
        try:
            return python(*given, **keywords)
        except TypeError as error:
            refusal = error
    raise TypeError(str(refusal).partition("\n")[0])


def _forms(name: str, arguments: list[Any]) -> Iterator[_Call]:
    """C++ has no keywords, and its `{}` is both an empty list and None."""
    given, keywords = _with_options([Options(None, a) if isinstance(a, torch.device) else a for a in arguments])
    if given and isinstance(given[-1], torch.memory_format):
        keywords["memory_format"] = given.pop()
    if given and isinstance(given[-1], torch.dtype):
        keywords["dtype"] = given.pop()
    for values in (given, [None if isinstance(value, list) and not value else value for value in given]):
        for count, names in _keywords_of(name):
            if count < len(values) <= count + len(names):
                yield values[:count], keywords | dict(zip(names, values[count:], strict=False))
        yield values, keywords


@functools.cache
def _keywords_of(name: str) -> list[tuple[int, list[str]]]:
    """For each overload: how many parameters Python takes by their place, and the names of the others."""
    found = []
    for schema in torch._C._jit_get_schemas_for_operator(f"aten::{name}"):
        names = [each.name for each in schema.arguments if each.kwarg_only]
        if not any(each.is_out for each in schema.arguments) and names[:1] not in (["dtype"], ["memory_format"]):
            found.append((len(schema.arguments) - len(names), names))
    return found
