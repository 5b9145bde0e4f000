"""Lists the arguments of each task in the graph, for the args dump. src/driver/pl/args_recorder.h has the form."""

import ast
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tileprobe.pl import emit, scalars
from tileprobe.pl.enums import ParamDirection
from tileprobe.pl.translate import expressions
from tileprobe.pl.translate.state import Translation
from tileprobe.pl.values import Int, Scalar, Shaped, Tensor


class TaskArgument(NamedTuple):
    value: Any
    direction: ParamDirection | None = None  # Where a function declares one.


def captured(t: Translation, body: Sequence[ast.stmt]) -> list[TaskArgument]:
    """What a scope takes from around it, in the order of its first use."""
    values = (expressions.variable(t, name) for name in _read_first(_names_in(body)))
    return [TaskArgument(each) for each in dict.fromkeys(each for each in values if isinstance(each, Tensor | Scalar))]


def left_by(t: Translation, body: Sequence[ast.stmt]) -> list[Any]:
    """The variables of a scope that are read after it."""
    assigned = {name.id for name in _names_in(body) if isinstance(name.ctx, ast.Store)}
    end = body[-1].end_lineno or body[-1].lineno
    later = (name for name in _names_in(t.frame.function.definition.body) if name.lineno > end)
    return [expressions.variable(t, name) for name in _read_first(later) if name in assigned]


def record(
    t: Translation, given: Sequence[TaskArgument], results: Sequence[Any], marked: Sequence[Shaped], start: int
) -> None:
    """At the end of a task, and in the place `start` at its start. Tensors that it has made become outputs."""
    tensors = [each for each in given if isinstance(each.value, Tensor)]
    made = [each for each in dict.fromkeys(each for each in results if isinstance(each, Tensor)) if not each.is_global]
    listed = [*tensors, *(TaskArgument(each, ParamDirection.Out) for each in made)]
    for index, (tensor, direction) in enumerate(listed):
        shape, strides, first = _layout(tensor)
        view: dict[str, Any] = {"shape": shape, "strides": strides, "start": first}
        facts = {"argument": index, "declared": direction, "marked": any(tensor is each for each in marked)}
        if index < len(tensors):
            with t.inside(start):
                emit.add("save", [tensor.value], {"stage": "before"} | facts | view)
        emit.add("save", [tensor.value], {"stage": "after"} | facts | view)
    numbers = [each.value for each in given if scalars.is_number(each.value)]
    with t.inside(start):
        for index, number in enumerate(numbers, len(listed)):
            value = scalars.as_tensor(number, scalars.dtype_of(number))
            emit.add("save", [value], {"stage": "before", "argument": index})


def _names_in(nodes: Sequence[ast.AST]) -> Iterator[ast.Name]:
    """In the order of evaluation: a value before its target."""
    for node in nodes:
        match node:
            case ast.Name():
                yield node
            case ast.Assign(targets, value):
                yield from _names_in([value, *targets])
            case ast.AnnAssign(target, _, ast.expr() as value) | ast.For(target, value):
                yield from _names_in([value, target, *getattr(node, "body", ())])
            case ast.AugAssign(ast.Name(name) as target, _, value):
                yield from _names_in([ast.copy_location(ast.Name(name, ast.Load()), target), value, target])
            case _:
                yield from _names_in(list(ast.iter_child_nodes(node)))


def _read_first(names: Iterator[ast.Name]) -> list[str]:
    first: dict[str, ast.Name] = {}
    for name in names:
        first.setdefault(name.id, name)
    return [name.id for name in first.values() if isinstance(name.ctx, ast.Load)]


def _layout(x: Tensor) -> tuple[list[Int], list[Int], Int]:
    """Its shape, its strides and its first element, in the memory that it is a part of, and within that."""
    dense: list[Int] = [math.prod(x.shape[axis + 1 :]) for axis in range(x.rank)]
    if x.parent is None:
        return x.shape, dense, 0
    shape, strides, first = _layout(x.parent)
    if x.offsets is not None:
        rests = (scalars.maximum(extent - offset, 0) for extent, offset in zip(shape, x.offsets, strict=True))
        first += sum(offset * stride for offset, stride in zip(x.offsets, strides, strict=True))
        return list(map(scalars.minimum, x.shape, rests)), strides, first
    kept = [axis for axis, extent in enumerate(x.parent.shape) if extent != 1]
    own = [axis for axis, extent in enumerate(x.shape) if extent != 1]
    extents = list(x.shape)
    if len(kept) == len(own) and all(
        scalars.same(x.parent.shape[a], x.shape[b]) for a, b in zip(kept, own, strict=True)
    ):
        for outer, inner in zip(kept, own, strict=True):
            extents[inner], dense[inner] = shape[outer], strides[outer]
    return extents, dense, first
