"""An `if` of a rewritten function. On a run-time condition both arms are run, and what they assign is merged."""

from collections.abc import Callable, Hashable
from typing import Any

from tileprobe.pypto import config
from tileprobe.pypto.capture import blocks, recording, values, variables
from tileprobe.pypto.capture.recording import Block, StartOver
from tileprobe.pypto.capture.variables import UNBOUND, Mention
from tileprobe.pypto.symbolic_scalar import SymbolicScalar, expr_of, is_integer


class Decided:
    """Only one arm is run."""

    def __init__(self, truth: bool) -> None:
        self._truth = truth

    def then(self) -> bool:
        return self._truth

    def otherwise(self) -> bool:
        return not self._truth

    def join(self) -> None:
        pass


class Merging:
    """`assigned` mentions what the arms assign, and `live` names what is read afterwards."""

    def __init__(self, condition: SymbolicScalar, place: Hashable, assigned: Mention, live: tuple[str, ...]) -> None:
        self._graph = recording.current()
        self._place = place
        self._outer = self._graph.block
        self._arms = blocks.open_branch(condition, place)
        self._settings = config.snapshot()
        self._cells = variables.cells_of(assigned)
        self._live = live
        self._before = self._after_then = variables.get_all(self._cells)

    def then(self) -> bool:
        self._graph.block = self._arms[0]
        return True

    def otherwise(self) -> bool:
        self._after_then = self._leave(self._arms[0])
        variables.put_all(self._cells, self._before)
        self._graph.block = self._arms[1]
        return True

    def join(self) -> None:
        for name, second in self._leave(self._arms[1]).items():
            first = self._after_then[name]
            if name in self._live:
                variables.put(self._cells[name], self.merged(first, second, name))
            elif second is UNBOUND:
                variables.put(self._cells[name], first)

    def merged(self, first: Any, second: Any, name: str = "") -> Any:
        """One value that is `first` after one arm, and `second` after the other."""
        if first is second or second is UNBOUND or (second is None and first is not UNBOUND):
            return first
        if first is UNBOUND or first is None:
            return second
        if values.can_merge([first, second]):
            return values.merged([(self._arms[0], first), (self._arms[1], second)], name)
        if is_integer(first) and is_integer(second):
            return first if expr_of(first).is_same(expr_of(second)) else self._scalar(first, second)
        if type(first) is type(second):
            if type(first) in (list, tuple) and len(first) == len(second):
                return type(first)(map(self.merged, first, second))
            if isinstance(first, float | str) and first == second:
                return first
        self._graph.lessons.forked.add(self._place)
        raise StartOver

    def _leave(self, arm: Block) -> dict[str, Any]:
        if self._graph.block is not arm:
            raise blocks.left_early()
        variables.undo(arm)
        config.restore(self._settings)
        self._graph.block = self._outer
        return variables.get_all(self._cells)

    def _scalar(self, first: Any, second: Any) -> SymbolicScalar:
        (result,), _ = self._graph.add_at(self._outer, self._arms[0].before, "scalar", [], {"value": 0})
        for arm, value in zip(self._arms, (first, second), strict=True):
            self._graph.add_at(arm, arm.id, "set_scalar", [result], {"value": expr_of(value)})
        return SymbolicScalar.of_value(result)


def branch(test: object, place: Hashable, assigned: Mention | None, live: tuple[str, ...] = ()) -> Decided | Merging:
    """`assigned` is None where an arm jumps out of the `if`. Such arms cannot be merged, so they fork."""
    if not isinstance(test, SymbolicScalar):
        return Decided(bool(test))
    graph = recording.current()
    if assigned is None or not graph.new_ir or place in graph.lessons.forked or blocks.known_truth(test) is not None:
        return Decided(blocks.fork(test))
    return Merging(test, place, assigned, live)


def choose(test: object, place: Hashable, first: Callable[[], Any], second: Callable[[], Any]) -> Any:
    """`first() if test else second()`."""
    arms = branch(test, place, lambda: ())
    if isinstance(arms, Decided):
        return first() if arms.then() else second()
    arms.then()
    one = first()
    arms.otherwise()
    other = second()
    arms.join()
    return arms.merged(one, other)


def both(left: object, place: Hashable, right: Callable[[], Any]) -> Any:
    return choose(left, place, right, lambda: 0 if isinstance(left, SymbolicScalar) else left)


def either(left: object, place: Hashable, right: Callable[[], Any]) -> Any:
    return choose(left, place, lambda: left, right)


def negated(value: object) -> object:
    return ~value if isinstance(value, SymbolicScalar) else not value
