"""Between the test's traced values, NumPy's plain ones, and terms."""

import functools
from typing import Any

import numpy

from tileprobe._core import tape
from tileprobe.runner.taping.steps import TYPE_NAMES, Operand, Term, UnrecordableError, ids_of

__tracebackhide__ = True

_MOST_EVENTS = 1_000_000  # A loop over single elements must leave the kernel its room on the tape.
_PLAIN_MEMBERS = {int, float, bool, str, slice}


class TracedArray(numpy.ndarray[Any, Any]):
    """It holds nothing of its own, since ids live by address. `methods` gives it its behaviour."""

    __slots__ = ()


SCALAR_METHODS: dict[str, Any] = {}
_traced_types: set[type] = set()


@functools.cache
def _traced_type(plain_type: type) -> Any:
    """A subclass whose members have a `term` and a `plain` twin; or None, since some types allow none."""
    if plain_type is not float and not issubclass(plain_type, numpy.floating | numpy.integer):
        return None
    methods = {name: method for name, method in SCALAR_METHODS.items() if hasattr(plain_type, name) or "array" in name}
    own = {"__module__": plain_type.__module__, "__new__": lambda _, *arguments: plain_type(*arguments)}
    traced_type = type(plain_type.__name__, (plain_type,), methods | own)
    _traced_types.add(traced_type)
    return traced_type


@functools.cache
def is_supported(dtype: Any) -> bool:
    return bool(dtype.isnative and dtype.name in TYPE_NAMES)


def is_traced_number(value: object) -> bool:
    return type(value) in _traced_types


def plain(value: Any) -> Any:
    """What the test would have had, were it not being recorded."""
    kind = type(value)
    if kind is TracedArray:
        return value.view(numpy.ndarray)
    if kind in _traced_types:
        return value.plain
    if kind is tuple or kind is list:
        return value if _PLAIN_MEMBERS.issuperset(map(type, value)) else kind(map(plain, value))
    return {key: plain(member) for key, member in value.items()} if kind is dict else value


def traced(value: Any) -> Any:
    """Arrays, as the subclass."""
    kind = type(value)
    if kind is numpy.ndarray:
        return value.view(TracedArray) if is_supported(value.dtype) else value
    if kind is tuple or kind is list:
        return kind(map(traced, value)) if any(type(member) is numpy.ndarray for member in value) else value
    return value


def traces_numbers() -> bool:
    return tape.event_count() < _MOST_EVENTS


def traced_number(number: Any, term: Term) -> Any:
    """Without a subclass, it can still be recognised by its value."""
    term = tape.give_number(term, float(number), getattr(number, "dtype", "fp64"))
    plain_type: Any = type(number)
    traced_type = _traced_type(plain_type)
    if traced_type is None:
        return number
    result = plain_type.__new__(traced_type, number)
    result.term, result.plain = term, number
    return result


def operand_of(value: Any) -> Operand:
    """Python's own numbers have no type yet, and stay as they are."""
    return value if type(value) in (float, int, bool) else term_of(value)


def term_of(value: Any, is_data: bool = False) -> Term:
    if isinstance(value, numpy.ndarray):
        if not is_supported(value.dtype):
            raise UnrecordableError
        return tape.read(value)
    if is_traced_number(value):
        return value.term  # type: ignore[no-any-return]
    array = numpy.asarray(plain(value))
    if not is_supported(array.dtype):
        raise UnrecordableError
    if array.ndim == 0:
        return tape.number(float(array), array.dtype, is_data)
    if isinstance(value, list | tuple) and holds_traced(value):
        return Term(numpy.stack([ids_of(term_of(member, is_data=True)) for member in value]), array.dtype)
    return tape.read(array, False)


def holds_traced(members: list[Any] | tuple[Any, ...]) -> bool:
    return not _PLAIN_MEMBERS.issuperset(map(type, members)) and any(
        holds_traced(member) if isinstance(member, list | tuple) else arrays_in(member) for member in members
    )


def give(result: Any, term: Operand) -> Any:
    """The result of an op, as the test gets it."""
    if isinstance(result, numpy.ndarray):
        tape.write(result, term)
        return traced(result)
    if not isinstance(term, Term) or not traces_numbers():
        return result
    return traced_number(result, term)


def give_opaque(result: Any, operands: list[Term], is_elementwise: bool = False) -> Any:
    if type(result) in (tuple, list):
        return type(result)(give_opaque(member, operands, is_elementwise) for member in result)
    if not isinstance(result, numpy.ndarray | numpy.generic) or not is_supported(result.dtype) or not result.size:
        return result
    term = tape.opaque(numpy.asarray(result), operands, is_elementwise)
    return traced(result) if isinstance(result, numpy.ndarray) else give(result, term)


def arrays_in(values: Any) -> list[Any]:
    if type(values) in (tuple, list):
        return [array for member in values for array in arrays_in(member)]
    is_array = isinstance(values, numpy.ndarray) and is_supported(values.dtype)
    return [values] if is_array or is_traced_number(values) else []
