"""A `for` of a rewritten function. In a run-time loop, what the body rebinds must reach the next iteration."""

import dataclasses
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from tileprobe.pypto.capture import recording, values, variables
from tileprobe.pypto.capture.recording import Block, StartOver
from tileprobe.pypto.capture.variables import Mention
from tileprobe.pypto.control import Loop, Stage
from tileprobe.pypto.error import WRONG_LOOP, rejected
from tileprobe.pypto.symbolic_scalar import SymbolicScalar, SymInt, expr_of, is_integer
from tileprobe.pypto.tensor import Tensor


@dataclasses.dataclass(frozen=True)
class Body:
    """What the source says about a loop's body."""

    place: Hashable
    lines: dict[str, int]  # Where each variable is first assigned.
    read_first: tuple[str, ...]  # Those that an iteration may read before it assigns them.
    read_later: tuple[str, ...]  # Those that may be read after the loop.
    jump: str | None  # "break", "continue" or "return", if it holds one.


def iterate(iterable: Iterable[Any], assigned: Mention, *facts: Any) -> Iterable[Any]:
    if not isinstance(iterable, Loop):
        return iterable
    body = Body(*facts)
    if body.jump:
        raise rejected(WRONG_LOOP, f"`{body.jump}` is not supported in a `pypto.loop`")
    return (item for stage in iterable.stages for item in _run(stage, assigned, body))


def _run(stage: Stage, assigned: Mention, body: Body) -> Iterator[Any]:
    cells = variables.cells_of(assigned)
    before = variables.get_all(cells)
    carried = {
        name: _carrier(value, name, body, ())
        for name, value in before.items()
        if name in body.read_first + body.read_later
    }
    for item in stage:
        variables.put_all(cells, before | {name: carrier.begin() for name, carrier in carried.items()})
        yield item
        # Every new value is taken before any is stored, since one variable may get another's old value.
        for name, carrier in carried.items():
            carrier.take(variables.get(cells[name]))
        for carrier in carried.values():
            carrier.store()
    variables.put_all(cells, {name: carrier.result() for name, carrier in carried.items()})


class _Kept:
    """A value that the graph cannot hold: every iteration sees the first, and the last assigned one stays."""

    def __init__(self, first: Any) -> None:
        self._first = self._last = first

    def begin(self) -> Any:
        return self._first

    def take(self, value: Any) -> None:
        self._last = value

    def store(self) -> None:
        pass

    def result(self) -> Any:
        return self._last


class _Latecomer(_Kept):
    """Only the body gives it a value. If several paths do, each moves its tensor into one that serves afterwards."""

    def __init__(self, first: Any, name: str) -> None:
        super().__init__(first)
        self._name = name
        self._ends: list[tuple[Block, Any]] = []

    def take(self, value: Any) -> None:
        if value is not self._first:
            self._last = value
            self._ends.append((recording.current().block, value))

    def result(self) -> Any:
        tensors = [value for _, value in self._ends]
        if len(tensors) < 2 or not values.can_merge(tensors):
            return self._last
        return values.merged(self._ends, self._name)


class _CarriedTensor(_Kept):
    def __init__(self, first: Tensor, name: str, key: Hashable) -> None:
        super().__init__(first)
        self._key = key
        self._copy = values.another_name(first)
        self._copy.name = name
        self._binding = values.binding_of(self._copy)
        self._binding.is_carried = True
        self._is_rebound = False

    def begin(self) -> Tensor:
        return self._copy

    def take(self, value: Any) -> None:
        if self._binding.is_written and (value is self._copy or values.binding_of(self._first).is_memory):
            # The writes were meant for the original.
            recording.current().lessons.uncarried.add(self._key)
            raise StartOver
        is_anothers = isinstance(value, Tensor) and value is not self._copy and values.binding_of(value).is_carried
        self._last = values.another_name(value) if is_anothers else value

    def store(self) -> None:
        if self._last is not self._copy and self._fits():
            recording.current().add("move", [self._binding.value, values.binding_of(self._last).value], {})
            self._is_rebound = True

    def result(self) -> Any:
        if not self._fits():
            return self._last
        return self._copy if self._is_rebound else self._first

    def _fits(self) -> bool:
        return isinstance(self._last, Tensor) and values.same_type(self._copy, self._last)


class _Counter(_Kept):
    """An integer does not advance between iterations. The graph says how it would, in nodes marked "frozen"."""

    def __init__(self, first: SymInt, name: str, body: Body) -> None:
        super().__init__(first)
        self._graph = recording.current()
        self._graph.has_counters = True
        self._line = body.lines[name]
        self._state = self._scalar(first, name=name, frozen=1)
        self._after = self._scalar(first) if name in body.read_later else None
        self._current = first

    def begin(self) -> SymInt:
        self._current = SymbolicScalar.of_value(self._scalar(SymbolicScalar.of_value(self._state)))
        return self._current

    def store(self) -> None:
        if self._last is self._current or not is_integer(self._last):
            return
        site, value = self._graph.site("set_scalar", self._line), expr_of(self._last)
        self._graph.add("set_scalar", [self._state], {"value": value, "frozen": 1}, site)
        if self._after is not None:
            self._graph.add("set_scalar", [self._after], {"value": value}, site)

    def result(self) -> Any:
        return (
            SymbolicScalar.of_value(self._after) if self._after is not None and is_integer(self._last) else self._last
        )

    def _scalar(self, value: SymInt, **attributes: object) -> int:
        return self._graph.add("scalar", [], {"value": expr_of(value), **attributes})[0][0]


class _CarriedItems(_Kept):
    """A list or a tuple, item by item."""

    def __init__(self, first: Any, items: list[_Kept]) -> None:
        super().__init__(first)
        self._items = items

    def begin(self) -> Any:
        return type(self._first)(item.begin() for item in self._items)

    def take(self, value: Any) -> None:
        self._last = value
        for item, new in zip(self._matching(), value if self._matching() else (), strict=True):
            item.take(new)

    def store(self) -> None:
        for item in self._matching():
            item.store()

    def result(self) -> Any:
        return type(self._last)(item.result() for item in self._items) if self._matching() else self._last

    def _matching(self) -> list[_Kept]:
        return self._items if type(self._last) in (list, tuple) and len(self._last) == len(self._items) else []


def _carrier(value: Any, name: str, body: Body, path: tuple[int, ...]) -> _Kept:
    graph = recording.current()
    key = (body.place, name, path)
    if isinstance(value, Tensor):
        if graph.new_ir and value.dim and not value.is_dynamic and key not in graph.lessons.uncarried:
            return _CarriedTensor(value, name, key)
    elif is_integer(value):
        if name in body.read_first and not path and not graph.lessons.constant_counters:
            return _Counter(value, name, body)
    elif type(value) in (list, tuple):
        return _CarriedItems(value, [_carrier(item, name, body, (*path, at)) for at, item in enumerate(value)])
    elif value is None or value is variables.UNBOUND:
        return _Latecomer(value, name)
    return _Kept(value)
