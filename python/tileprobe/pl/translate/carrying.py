"""Carries variables through branches and loops.

A variable that may have several values stands for a `Late`. Only when that is read does it get a register, with moves
in places that were kept for them, so a name that is merely used again costs nothing and may change its type.
A tensor in global memory is carried as itself.
"""

import dataclasses
from collections.abc import Callable, Hashable
from typing import Any

from tileprobe.pl import emit, scalars
from tileprobe.pl.enums import DataType
from tileprobe.pl.errors import ParserTypeError
from tileprobe.pl.translate.state import StartOver, Translation
from tileprobe.pl.values import Scalar, Shaped, Tensor

UNDEFINED = object()
NO_TASK = -1


class Late:
    def __init__(self, make: Callable[[], Any]) -> None:
        self._make: Callable[[], Any] | None = make
        self._value: Any = None

    def get(self) -> Any:
        if self._make is not None:
            self._value, self._make = self._make(), None
        return self._value


class Lanes(tuple[Any, ...]):
    """A variable with a value for each vector lane."""


def settled(value: Any, lane: int | None = None) -> Any:
    while isinstance(value, Late | Lanes):
        if isinstance(value, Late):
            value = value.get()
        elif lane is not None:
            value = value[lane]
        else:
            first, second = (settled(each, lane) for lane, each in enumerate(value))
            return first if is_same(first, second) else Lanes((first, second))
    return value


def is_same(a: Any, b: Any) -> bool:
    if a is b:
        return True
    if isinstance(a, Tensor) and isinstance(b, Tensor):
        parts = (a.shape, a.offsets, a.valid, a.parent), (b.shape, b.offsets, b.valid, b.parent)
        return a.value == b.value and is_same(*parts)
    if isinstance(a, Shaped) and isinstance(b, Shaped):
        return a.value == b.value
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(is_same, a, b))
    if isinstance(a, Scalar) and isinstance(b, Scalar):
        return a.value == b.value and (a.expr is None or b.expr is None or a.expr.is_same(b.expr))
    return type(a) is type(b) and bool(a == b)


def merged(t: Translation, name: str, values: list[Any], before: int, arms: list[int]) -> Late:
    """After a branch. `before` is a place ahead of it."""
    lines, lane = list(t.lines), t.core.lane

    def make() -> Any:
        first, second = (settled(value, lane) for value in values)
        if first is UNDEFINED or second is UNDEFINED or is_same(first, second):
            return second if first is UNDEFINED else first
        with t.changed(lines=lines, call="assignment", block=before):
            is_telling = isinstance(second, float | Scalar | Lanes) and not isinstance(first, Scalar | Lanes)
            register = _register(t, name, second if is_telling else first, copies=True)
            for value, arm in zip((first, second), arms, strict=True):
                _transfer(t, name, register, value, arm, arm)
        return register

    return Late(make)


@dataclasses.dataclass
class Places:
    """Around a loop. All its variables are staged before any is committed, as one may take another's old value."""

    before: int
    stage: int = -1
    commit: int = -1
    surely_runs: bool = False


class Carry:
    """One variable that a loop assigns to."""

    def __init__(self, t: Translation, name: str, start: Any, places: Places, loop: Hashable) -> None:
        self._t, self._name, self._start, self._places = t, name, start, places
        self._lesson, self._lines, self._lane = (loop, name), list(t.lines), t.core.lane
        self._register: Any = UNDEFINED
        self._end: Any = UNDEFINED
        self._is_closed = False

    def inside(self) -> Any:
        if self._register is UNDEFINED and (start := settled(self._start, self._lane)) is not UNDEFINED:
            t, before = self._t, self._places.before
            with t.changed(lines=self._lines, call="assignment", block=before):
                self._register = _register(t, self._name, start, copies=self._lesson in t.lessons, fills=True)
            if self._is_closed:
                self._hand_on()
        return self._register

    def close(self, end: Any) -> None:
        self._end, self._is_closed = end, True
        if self._register is not UNDEFINED:
            self._hand_on()

    def after(self) -> Any:
        t, end = self._t, settled(self._end, self._lane)
        if self._register is not UNDEFINED:
            return self._register
        start = UNDEFINED if self._places.surely_runs else settled(self._start, self._lane)
        if start is not UNDEFINED and _fits(start, end) and not is_same(start, end):
            return self.inside()
        with t.changed(lines=self._lines, call="assignment", block=self._places.stage):
            return _staged(t, end)

    def _hand_on(self) -> None:
        t, end = self._t, settled(self._end, self._lane)
        with t.changed(lines=self._lines, call="assignment"):
            _transfer(t, self._name, self._register, end, self._places.stage, self._places.commit, self._lesson)


def _register(t: Translation, name: str, like: Any, copies: bool, fills: bool = False) -> Any:
    """Something that `_transfer` can change. With `fills` it starts with the value that it is like."""
    if isinstance(like, list | tuple):
        return type(like)([_register(t, name, each, copies, fills) for each in like])
    if like is None:
        return scalars.of_symbol(emit.add("scalar", [], {"value": NO_TASK})[0], DataType.TASK_ID)
    if scalars.is_number(like):
        dtype = scalars.dtype_of(like)
        if not dtype.is_float():
            return scalars.of_symbol(emit.add("scalar", [], {"value": like if fills else 0})[0], dtype)
        value = emit.add("bind", [scalars.as_tensor(like if fills else 0.0, dtype)], {})[0]
        t.registers.add(value)
        return Scalar(dtype, value=value)
    if not isinstance(like, Shaped) or (isinstance(like, Tensor) and like.is_global and not copies):
        return like
    shape = [each if isinstance(each, int) else _register(t, name, each, copies, fills) for each in like.shape]
    if fills:
        value = emit.add("bind", [emit.value_of(like)], {})[0]
    else:
        value = emit.add("declare", [], {"dtype": like.dtype, "shape": shape})[0]
    t.registers.add(value)
    t.builder.name(value, name.lstrip("$"))
    window: dict[str, Any] = dict.fromkeys(("parent", "offsets", "valid")) if isinstance(like, Tensor) else {}
    if t.owner(like) in t.parameters:
        t.stand_ins[value] = t.where()
    return dataclasses.replace(like, value=value, shape=shape, name=name, notes=dict(like.notes), **window)


def _fits(register: Any, value: Any) -> bool:
    if isinstance(register, Shaped) and isinstance(value, Shaped):
        extents = zip(register.shape, value.shape, strict=False)
        is_alike = register.dtype.core == value.dtype.core and register.rank == value.rank
        return is_alike and all(isinstance(own, Scalar) or own == other for own, other in extents)
    if register is None or scalars.is_number(register):
        is_float = register is not None and scalars.dtype_of(register).is_float()
        return value is None or (scalars.is_number(value) and (is_float or not scalars.dtype_of(value).is_float()))
    return isinstance(register, list | tuple) and isinstance(value, list | tuple) and len(register) == len(value)


def _staged(t: Translation, value: Any) -> Any:
    """The same, safe from later changes of registers."""
    if isinstance(value, list | tuple):
        return type(value)([_staged(t, each) for each in value])
    if isinstance(value, Scalar) and value.expr is not None:
        return scalars.of_symbol(emit.add("scalar", [], {"value": value})[0], value.dtype)
    if isinstance(value, Scalar | Shaped) and value.value in t.registers and getattr(value, "parent", None) is None:
        return dataclasses.replace(value, value=emit.add("bind", [value.value], {})[0])
    return value


def _transfer(
    t: Translation, name: str, register: Any, value: Any, stage: int, commit: int, lesson: Hashable = None
) -> None:
    if is_same(register, value):
        return
    if isinstance(register, Lanes) and not isinstance(value, Lanes):
        value = Lanes((value, value))
    if not _fits(register, value):
        message = f"`{name.lstrip('$')}` is {_describe(register)} on one path, and {_describe(value)} on another"
        raise ParserTypeError(message)
    if isinstance(register, list | tuple):
        for own, other in zip(register, value, strict=True):
            _transfer(t, name, own, other, stage, commit, lesson)
        return
    if isinstance(register, Tensor) and register.is_global and lesson is not None and lesson not in t.lessons:
        t.lessons.add(lesson)
        raise StartOver
    with t.inside(stage):
        value = NO_TASK if value is None else value
        if stage != commit:
            value = _staged(t, value)
        if isinstance(value, Shaped):
            source = emit.value_of(value)
        elif register.expr is None:
            source = scalars.as_tensor(value, register.dtype)
    with t.inside(commit):
        if isinstance(register, Scalar) and register.symbol is not None:
            emit.add("set_scalar", [register.symbol], {"value": value})
        else:
            emit.add("move", [register.value, source], {})
    if isinstance(value, Shaped):
        _transfer(t, name, register.shape, value.shape, stage, commit)
        if t.owner(value) in t.parameters:
            t.stand_ins[register.value] = t.where()


def _describe(value: Any) -> str:
    if isinstance(value, Shaped):
        shape = ", ".join(str(each) if isinstance(each, int) else "?" for each in value.shape)
        return f"a {type(value).__name__.lower()} of {value.dtype.name} [{shape}]"
    return f"a scalar of {scalars.dtype_of(value).name}" if scalars.is_number(value) else repr(value)
