"""How an operation gets its names, and the checks that many share."""

import functools
import inspect
from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeVar

from tileprobe.pl.emit import current, operation
from tileprobe.pl.enums import DataType
from tileprobe.pl.errors import rejected
from tileprobe.pl.values import Int, Scalar, Shaped, Tensor, Tile

_Function = TypeVar("_Function", bound=Callable[..., Any])

_LEVELS = {"tensor": Tensor, "tile": Tile}


def define(names: str, *, mixed: str = "", anywhere: bool = False, **keywords: str) -> Callable[[_Function], _Function]:
    """Registers a function under each of `names`. One without a level stands for `tensor.NAME` and `tile.NAME`.

    Operands must be of that level, but for the parameters in `mixed`. Unless it runs `anywhere`, orchestration may not
    call it. Upstream's levels name a parameter differently, so `keywords` gives each its other names: `x="input tile"`.
    """
    renamed = {other: own for own, others in keywords.items() for other in others.split()}

    def register(function: _Function) -> _Function:
        signature = inspect.signature(function)

        def call(level: str, /, *arguments: object, **given: object) -> Any:
            given = {renamed.get(key, key): value for key, value in given.items()}
            bound = signature.bind(*arguments, **given)
            if not anywhere and not current().on_device:
                raise rejected("this needs a core: put it under `with pl.at(level=pl.Level.CORE_GROUP)`")
            for parameter, value in bound.arguments.items():
                if isinstance(value, Shaped) and parameter not in mixed.split():
                    require_kind(value, _LEVELS[level])
                elif signature.parameters[parameter].annotation in (Shaped, Tensor, Tile):
                    require_kind(value, signature.parameters[parameter].annotation)
            return function(*arguments, **given)

        for name in names.split():
            for full in [name] if "." in name else [f"{level}.{name}" for level in _LEVELS]:
                operation(full)(functools.partial(call, full.partition(".")[0]))
        return function

    return register


def require_kind(value: object, kind: type) -> None:
    if isinstance(value, kind):
        return
    wanted = "a tensor or a tile" if kind is Shaped else f"a {kind.__name__.lower()}"
    if not isinstance(value, Shaped):
        raise rejected(f"{wanted} is needed, and this is {'a scalar' if isinstance(value, Scalar) else repr(value)}")
    advice = "pl.load makes a tile of it" if kind is Tile else "pl.store puts a tile into a tensor"
    raise rejected(f"{wanted} is needed, and {called(value)} is a {type(value).__name__.lower()}; {advice}")


def called(x: Shaped) -> str:
    return f"`{x.name}`" if x.name else "the operand"


def shown(shape: Sequence[Int]) -> str:
    return f"[{', '.join(str(extent) if isinstance(extent, int) else '?' for extent in shape)}]"


def require_dtype(dtype: object, names: str) -> None:
    """Any type will do if there are no names."""
    if not isinstance(dtype, DataType):
        raise rejected(f"an element type such as pl.FP32 is needed, and this is {dtype!r}")
    if names and dtype.name not in names.split():
        raise rejected(f"it takes {', '.join(names.split())}, and not {dtype.name}")


def require_alike(first: Shaped, *others: Shaped) -> None:
    for other in others:
        if other.dtype != first.dtype:
            raise rejected(f"its operands must have one type, and are {first.dtype.name} and {other.dtype.name}")


def require_same_shape(first: Shaped, other: Shaped) -> None:
    if first.rank != other.rank or any(map(differ, first.shape, other.shape)):
        raise rejected(f"its operands must have one shape, and have {shown(first.shape)} and {shown(other.shape)}")


def require_rank(x: Shaped, least: int, most: int | None = None) -> None:
    if not least <= x.rank <= (most or x.rank):
        wanted = least if least == most else f"at least {least}"
        raise rejected(f"{called(x)} must have {wanted} axes, and has the shape {shown(x.shape)}")


def differ(one: Int, other: Int) -> bool:
    """Whether they are known to."""
    return isinstance(one, int) and isinstance(other, int) and one != other


def exceeds(one: Int, other: Int) -> bool:
    """Whether it is known to."""
    return isinstance(one, int) and isinstance(other, int) and one > other


def integers(given: object, what: str, count: int | None = None) -> list[Int]:
    if not isinstance(given, list | tuple) or not all(map(_is_integer, given)):
        raise rejected(f"the {what} must be a list of integers")
    if count is not None and len(given) != count:
        raise rejected(f"the {what} must have {count} entries, one for each axis, and not {len(given)}")
    return list(given)


def _is_integer(value: object) -> bool:
    return isinstance(value, int) or (isinstance(value, Scalar) and not value.dtype.is_float())


def static(given: object, what: str = "shape") -> list[int]:
    extents = integers(given, what)
    known = [extent for extent in extents if isinstance(extent, int)]
    if len(known) < len(extents):
        raise rejected(f"the {what} must be known at compile time; only a valid shape may vary")
    if not known or min(known) < 1:
        raise rejected(f"the {what} must have positive extents, and is {known}")
    return known


def axis_of(x: Shaped, axis: object) -> int:
    if not isinstance(axis, int) or not -x.rank <= axis < x.rank:
        raise rejected(
            f"{called(x)} has {x.rank} axes, and {axis if isinstance(axis, int) else 'this'} is none of them"
        )
    return axis % x.rank


def choice(given: object, names: Collection[str], what: str) -> str:
    """One of the names, from itself or from its place among them."""
    if isinstance(given, int) and not isinstance(given, bool) and 0 <= given < len(names):
        return list(names)[given]
    if isinstance(given, str) and given in names:
        return given
    raise rejected(f"the {what} must be one of {', '.join(names)}, or 0 to {len(names) - 1}, and is {given!r}")
