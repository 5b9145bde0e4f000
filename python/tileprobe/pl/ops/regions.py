"""Valid shapes: what operations do to them, and what a call has stated of one."""

import math
from collections.abc import Sequence
from typing import Any, TypeVar

from tileprobe.pl import scalars
from tileprobe.pl.emit import emit, valid_shape
from tileprobe.pl.errors import rejected
from tileprobe.pl.memory import space_of
from tileprobe.pl.ops.defining import called, differ, shown
from tileprobe.pl.values import Int, Shaped, Tensor

_Shaped = TypeVar("_Shaped", bound=Shaped)


def note(x: _Shaped, key: str, fact: object) -> _Shaped:
    """A fact about this very value. It does not pass to a variable that a loop carries."""
    x.notes[key] = (x.value, fact)
    return x


def noted(x: Shaped, key: str) -> Any:
    value, fact = x.notes.get(key, (None, None))
    return fact if value == x.value else None


def is_global(x: Shaped) -> bool:
    return isinstance(x, Tensor) and x.is_global


def stated_valid(x: Shaped) -> list[Int] | None:
    """The valid shape that a load, a slice or `set_validshape` gave it."""
    return x.valid if isinstance(x, Tensor) and x.parent is not None else noted(x, "valid")


def with_valid(x: Shaped, valid: Sequence[Int], shape: Sequence[Int] | None = None) -> Any:
    """What `x` does not hold of that is padding."""
    return emit("view", x, shape=shape or x.shape, offsets=[0] * x.rank, valid=valid, into=space_of(x))


def count_of(shape: Sequence[Any]) -> Int:
    return math.prod(shape)


def flattened(x: Shaped) -> Any:
    """All of its memory, padding included."""
    return emit("reshape", x, shape=[count_of(x.shape)], into=space_of(x))


def reshaped(x: Shaped, shape: Sequence[Int]) -> Any:
    """The same elements stay valid."""
    if x.rank == len(shape) and all(map(scalars.same, x.shape, shape)):
        return x
    return emit("reshape", x, shape=shape, valid=_valid_as(x, shape), into=space_of(x))


def with_rank(x: Shaped, rank: int) -> Any:
    """With leading axes of 1 added or dropped."""
    if any(extent != 1 for extent in x.shape[: max(x.rank - rank, 0)]):
        raise rejected(f"{called(x)} has the shape {shown(x.shape)}, which does not fit {rank} axes")
    return reshaped(x, ([1] * rank + x.shape)[x.rank :])


def _valid_as(x: Shaped, shape: Sequence[Int]) -> list[Int]:
    valid = valid_shape(x)
    if [extent for extent in x.shape if extent != 1] == [extent for extent in shape if extent != 1]:
        kept = (held for held, extent in zip(valid, x.shape, strict=True) if extent != 1)
        units = count_of([held for held, extent in zip(valid, x.shape, strict=True) if extent == 1])
        spread = [1 if extent == 1 else next(kept) for extent in shape]
        return [spread[0] * units, *spread[1:]] if spread else []
    _require_prefix(x, shape)
    count = count_of(valid)
    strides = [count_of(shape[axis + 1 :]) for axis in range(len(shape))]
    return [(count + stride - 1) // stride for stride in strides]  # The IR cuts each to its extent.


def _require_prefix(x: Shaped, shape: Sequence[Int]) -> None:
    """Only valid elements that lie together at the start can be a box again."""
    valid = stated_valid(x) or x.shape
    free = next((axis for axis, held in enumerate(valid) if held != 1), x.rank)
    if any(map(differ, valid[free + 1 :], x.shape[free + 1 :])):
        raise rejected(
            f"the valid {shown(valid)} of {shown(x.shape)} would not be a rectangle in the shape {shown(shape)}; "
            "call pl.fillpad first"
        )
