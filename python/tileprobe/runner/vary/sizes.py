"""Finds the test's sizes: whole numbers that it writes out, and that flow into the shapes of a launch's tensors."""

import ast
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from tileprobe.runner.trial import Case, Facts, Launch
from tileprobe.runner.vary.origins import Sources, last_name
from tileprobe.runner.vary.rewrite import settable, written_values

_TAKE_SHAPES = {
    *("arange", "empty", "eye", "full", "linspace", "ones", "zeros", "new_empty", "new_full", "new_ones", "new_zeros"),
    *("integers", "normal", "permutation", "rand", "randint", "randn", "random", "random_sample", "randperm"),
    *("standard_normal", "uniform", "expand", "repeat", "reshape", "tile", "view"),
}
_LOOPS = {"range", "loop", "loop_unroll"}
_ARITHMETIC: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.LShift: lambda number, places: number << places if 0 <= places < 64 else 0,
    ast.Pow: lambda base, power: base**power if 0 <= power < 64 else 0,
}


class Size(NamedTuple):
    name: str  # As --vary and `Trial.overrides` take it: "rows", "SHAPE[1]".
    value: int


def likely_sizes(facts: Facts, case: Case | None = None) -> list[Size]:
    """Those that are a whole axis come first, the longest leading. `case` is the one of a suite that matters."""
    sources = Sources(facts.sources)
    shapes = _shapes(facts, case)
    axes = {length for shape in shapes for length in shape}
    sizes = []
    for name in (member for whole in _flowing_into_shapes(sources) for member in _with_members(sources, whole)):
        value = _value(sources, name, shapes, case)
        if value is not None and value > 1 and any(math.prod(shape) % value == 0 for shape in shapes):
            sizes.append(Size(name, value))
    return sorted(sizes, key=lambda size: (size.value not in axes, -size.value, size.name))


def likely_counts(facts: Facts, case: Case | None = None) -> list[Size]:
    """The names that say how often a loop goes round."""
    return _passed_to(lambda call: call.args if last_name(call.func) in _LOOPS else [], facts, case)


def likely_launch_settings(facts: Facts, case: Case | None = None) -> list[Size]:
    """The names that `kernel[blocks](...)` is given: cores, tiles and the like."""
    return _passed_to(
        lambda call: [call.func.slice, *call.args] if isinstance(call.func, ast.Subscript) else [], facts, case
    )


def _passed_to(operands_of: Callable[[ast.Call], Sequence[ast.expr]], facts: Facts, case: Case | None) -> list[Size]:
    sources = Sources(facts.sources)
    operands = (each for _, node in sources.nodes if isinstance(node, ast.Call) for each in operands_of(node))
    names = dict.fromkeys(name for name in map(last_name, operands) if name in sources.origins)
    values = {name: _value(sources, name, _shapes(facts, case), case) for name in names}
    return [Size(name, value) for name, value in values.items() if value is not None and value > 1]


def value_of(name: str, facts: Facts, case: Case | None = None) -> int | None:
    """The whole number that the test gives this name, if it writes one out. Refuses a name that the test lacks."""
    return _value(Sources(facts.sources), name, _shapes(facts, case), case)


def _shapes(facts: Facts, case: Case | None) -> list[Sequence[int]]:
    launches: Sequence[Launch] = case.launches if case else facts.launches
    return [shape for launch in launches for _, shape in launch.tensors if shape]


def _value(sources: Sources, name: str, shapes: list[Sequence[int]], case: Case | None) -> int | None:
    nodes = [node for origin in settable(sources, name) for node in written_values(sources, origin)]
    if case and (given := dict(case.traits).get(name, "")).isdecimal():
        return int(given)
    numbers = {number for node in nodes if (number := _whole_number(node)) is not None}
    for shape in reversed(shapes):  # A loop over sizes ends at the one that fails.
        if len(numbers) > 1 and (matching := numbers & {*shape}):
            return max(matching)
    return max(numbers, default=None)


def _flowing_into_shapes(sources: Sources) -> set[str]:
    calls = [node for _, node in sources.nodes if isinstance(node, ast.Call) and last_name(node.func) in _TAKE_SHAPES]
    waiting = list(_names_in(part for call in calls for part in [*call.args, *call.keywords]))
    found = set()
    while waiting:
        if (name := waiting.pop()) not in found and name in sources.origins:
            found.add(name)
            waiting += _names_in(origin.node for origin in sources.origins[name] if not origin.path[1:])
    return found


def _names_in(trees: Iterable[ast.AST]) -> Iterator[str]:
    return filter(None, (last_name(node) for tree in trees for node in ast.walk(tree)))


def _with_members(sources: Sources, name: str) -> list[str]:
    """A name that holds a shape stands for its axes. One that a loop runs over is varied through the loop's own."""
    values = [node for origin in settable(sources, name) for node in written_values(sources, origin)]
    ranks = [len(node.elts) for node in values if isinstance(node, ast.Tuple | ast.List)]
    is_run_over = any(
        last_name(each.node) == name and None in each.path for origins in sources.origins.values() for each in origins
    )
    return [] if is_run_over else [f"{name}[{axis}]" for axis in range(max(ranks))] if ranks else [name]


def _whole_number(node: ast.expr) -> int | None:
    if isinstance(node, ast.Constant):
        return node.value if type(node.value) is int else None
    if isinstance(node, ast.BinOp) and type(node.op) in _ARITHMETIC:
        left, right = _whole_number(node.left), _whole_number(node.right)
        return None if left is None or right is None else _ARITHMETIC[type(node.op)](left, right)
    return None
