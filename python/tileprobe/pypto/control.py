"""Run-time loops and conditions."""

import dataclasses
from collections.abc import Iterator
from typing import Any

from tileprobe.pypto.capture import blocks, recording
from tileprobe.pypto.error import WRONG_LOOP, WRONG_TYPE, WRONG_VALUE, rejected
from tileprobe.pypto.symbolic_scalar import SymbolicScalar, SymInt, expr_of, folded, integers

__all__ = ["cond", "is_loop_begin", "is_loop_end", "loop", "loop_unroll"]


@dataclasses.dataclass(frozen=True, eq=False)
class Range:
    start: SymInt
    stop: SymInt
    step: SymInt


@dataclasses.dataclass(frozen=True, eq=False)
class Stage:
    """One loop of the graph. `loop_unroll` makes one for each factor."""

    bounds: Range
    whole: Range  # As the user gave it.
    hints: dict[str, Any]
    count: SymInt | None = None  # What `loop_unroll` yields beside the index.

    def __iter__(self) -> Iterator[Any]:
        graph = recording.current()
        if "parallel" in self.hints and any("parallel" in outer.hints for outer in graph.loops):
            raise rejected(WRONG_LOOP, "a loop with `parallel=True` cannot be nested in another")
        bounds = {name: expr_of(bound) for name, bound in vars(self.bounds).items()}
        symbol, body = blocks.open_loop(bounds | self.hints)
        index = _Index(symbol, self.bounds)
        graph.loops.append(self)
        for _ in blocks.each_path(body):
            yield index if self.count is None else (index, self.count)
        graph.loops.pop()


class Loop:
    """What `loop` and `loop_unroll` give. The `for` statement runs its body once for each stage and path."""

    def __init__(self, stages: list[Stage]) -> None:
        self.stages = stages
        self._items = (item for stage in stages for item in stage)

    def __iter__(self) -> "Loop":
        return self

    def __next__(self) -> Any:
        return next(self._items)


class _Index(SymbolicScalar):
    def __init__(self, symbol: SymbolicScalar, bounds: Range) -> None:
        super().__init__(symbol)
        self.bounds = bounds


class _Condition(SymbolicScalar):
    def __bool__(self) -> bool:
        return blocks.fork(self)


def loop(*bounds: SymInt, **keywords: Any) -> Loop:
    """`loop(stop)` or `loop(start, stop[, step])`. Unknown keywords are ignored, as the vendor ignores them."""
    whole, factors = _range(bounds), _factors(keywords)
    return Loop([Stage(whole, whole, _hints(keywords) | ({"unroll": factors} if len(factors) > 1 else {}))])


def loop_unroll(*bounds: SymInt, **keywords: Any) -> Loop:
    """Yields (index, count). Each factor of `unroll_list`, the largest first, covers the whole chunks that are left."""
    whole = _range(bounds)
    new_ir = recording.current().new_ir
    stages = []
    start = whole.start
    for factor in _factors(keywords):
        step = whole.step * factor
        if new_ir:
            stop = whole.stop if factor == 1 else start + SymbolicScalar(whole.stop - start) // step * step
        else:
            stop = whole.stop - (whole.stop - whole.start) % step
        stages.append(Stage(Range(start, stop, step), whole, _hints(keywords), step if new_ir else factor))
        start = folded(stop)
    return Loop(stages)


def is_loop_begin(scalar: SymInt) -> SymbolicScalar:
    return SymbolicScalar(SymbolicScalar(scalar) == _range_of(scalar, "is_loop_begin").start)


def is_loop_end(scalar: SymInt) -> SymbolicScalar:
    bounds = _range_of(scalar, "is_loop_end")
    return SymbolicScalar(scalar) + bounds.step >= bounds.stop


def cond(scalar: SymInt, file: str | None = None, lineno: int | None = None) -> SymbolicScalar:
    """Lets plain Python branch on a run-time value. Under `jit`, `if` does not need it."""
    if (file is None) != (lineno is None):
        raise rejected(WRONG_VALUE, "cond takes `file` and `lineno` together, or neither")
    return _Condition(scalar)


def _range(bounds: tuple[SymInt, ...]) -> Range:
    if not 1 <= len(bounds) <= 3:
        raise rejected(WRONG_TYPE, f"a loop takes 1 to 3 positional arguments, not {len(bounds)}")
    given = integers(bounds, "a loop's bounds")
    start, stop, step = [0, *given, 1] if len(given) == 1 else [*given, 1][:3]
    if isinstance(step, int) and step == 0:
        raise rejected(WRONG_VALUE, "a loop's step cannot be 0")
    return Range(start, stop, step)


def _factors(keywords: dict[str, Any]) -> list[int]:
    factors = {1, *(keywords.get("unroll_list") or ())}
    if not all(isinstance(factor, int) and factor > 0 for factor in factors):
        raise rejected(WRONG_VALUE, f"unroll_list must hold positive ints, not {keywords['unroll_list']}")
    return sorted(factors, reverse=True)


def _hints(keywords: dict[str, Any]) -> dict[str, Any]:
    names = {"name": keywords.get("name"), "index_name": keywords.get("idx_name")}
    flags = {flag: 1 for flag in ("parallel", "submit_before_loop") if keywords.get(flag)}
    return {key: str(text) for key, text in names.items() if text} | flags


def _range_of(index: SymInt, call: str) -> Range:
    """The new parser takes the innermost loop's, whichever index it is given."""
    graph = recording.current()
    if graph.new_ir and graph.loops:
        return graph.loops[-1].whole
    if not isinstance(index, _Index):
        raise rejected(WRONG_VALUE, f"{call} takes the index of a `pypto.loop`: not loop index")
    return index.bounds
