"""The words that the tables of ops are written in. A step's result has the type that `tape.work_in` last named."""

import functools
import math
import os
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy

from tileprobe._core import tape

Term: TypeAlias = tape.Term
Operand: TypeAlias = tape.Term | float
Rule: TypeAlias = Callable[..., Any]
Axes: TypeAlias = int | Sequence[int] | None

TYPE_NAMES = """
    float64 float32 float16 bfloat16 float8_e4m3fn float8_e5m2 float8_e8m0fnu int64 int32 int16 int8 uint64 uint32
    uint16 uint8 bool
""".split()  # noqa: SIM905

_IS_STRICT = "TILEPROBE_STRICT_TAPE" in os.environ


class UnrecordableError(Exception):
    """The tape has no steps for this form of an op."""


def attempt(action: Callable[[], Any], otherwise: Any = None) -> Any:
    """The test must go on, whatever keeps an op off the tape. Only our own tests want to hear of it."""
    try:
        return action()
    except Exception as error:
        if _IS_STRICT and not isinstance(error, UnrecordableError):
            raise
        return otherwise


def step(name: str) -> Callable[..., Term]:
    return functools.partial(tape.apply, name)


absolute, erf, exp, log, log1p, rsqrt, sqrt, tanh = map(
    step, ("abs", "erf", "exp", "log", "log1p", "rsqrt", "sqrt", "tanh")
)
maximum, minimum, select = map(step, ("max", "min", "select"))
equal, unequal, less, greater, at_most = map(step, ("eq", "ne", "lt", "gt", "le"))


def axes_of(x: Term, axes: Axes) -> list[int]:
    """None stands for all."""
    rank = len(x.shape)
    if axes is None or rank == 0:
        return list(range(rank))
    return [axis % rank for axis in (axes if isinstance(axes, Sequence) else [axes])]


def extent(x: Term, axes: Axes) -> int:
    return math.prod(x.shape[axis] for axis in axes_of(x, axes))


def fold(reduction: str, x: Term, axes: Axes = None) -> Term:
    """The axes stay, with an extent of 1."""
    return tape.reduce(reduction, x, axes_of(x, axes))


def total(x: Term, axes: Axes = None) -> Term:
    return fold("sum", x, axes)


def flat(x: Term) -> Term:
    return x.reshaped([extent(x, None)])


def transposed(x: Term) -> Term:
    rank = len(x.shape)
    return x.permuted([*range(rank - 2), rank - 1, rank - 2])


def on_axis(x: Term, axis: int, rank: int) -> Term:
    """With axes of extent 1 behind it, so that it begins at this axis when it is broadcast to that rank."""
    return x.reshaped(x.shape + [1] * (rank - axis - len(x.shape)))


def joined(parts: Sequence[Term], axis: int, dtype: object, stacks: bool = False) -> Term:
    """Along an axis; if it `stacks`, a new one."""
    if stacks:
        axis %= len(parts[0].shape) + 1
        parts = [part.reshaped([*part.shape[:axis], 1, *part.shape[axis:]]) for part in parts]
    return tape.join([tape.cast(part, dtype) for part in parts if 0 not in part.shape], axis)


def ids_of(x: Term) -> Any:
    """As an int64 array, for a library to move about."""
    ids = numpy.ndarray(x.shape, numpy.int64)
    x.list_ids(ids)
    return ids


def id_of(value: float, dtype: object) -> int:
    return int(ids_of(tape.constant(value, dtype)))


_counted = numpy.arange(0)


def positions_in(shape: Sequence[int]) -> Any:
    """Each element's row-major position. It is shared, since a loop may index a large array again and again."""
    global _counted
    count = math.prod(shape)
    if len(_counted) < count:
        _counted = numpy.arange(count, dtype=numpy.int64)
    return _counted[:count].reshape(shape)
