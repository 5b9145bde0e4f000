"""The compiler's pipeline, and passes of your own in it. docs/compiler.md has the manual."""

import contextlib
import re
import sys
from collections.abc import Callable, Iterator

from tileprobe import _core, _route
from tileprobe.base import frames, wording
from tileprobe.passes.expr import Expr
from tileprobe.passes.graph import Block, Graph, Node, Value

__all__ = ["Block", "Expr", "Graph", "Insertion", "Node", "Value", "insert", "names", "options"]

_FIRST_STAGES = {"pypto": "tensor_graph", "pl": "frontend"}
_NAME = re.compile(r"[A-Za-z_]\w{0,63}", re.ASCII)


def _inserted(dialect: str) -> list[_route.OwnPass]:
    return _route.pl_passes if dialect == "pl" else _route.own_passes


def names(dialect: str = "pypto") -> list[str]:
    """The passes of "pypto" or of "pl" in their order, with those that have been inserted."""
    if dialect not in _FIRST_STAGES:
        raise ValueError(f"there is no dialect {dialect!r}; there are {', '.join(_FIRST_STAGES)}")
    order = [_FIRST_STAGES[dialect], *(_core.pl if dialect == "pl" else _core.driver).pass_names()]
    ours = set(order)
    for own in _inserted(dialect):
        at = order.index(own.after) + 1
        while own.after in ours and at < len(order) and order[at] not in ours:
            at += 1
        order.insert(at, own.name)
    return order[1:]


class Insertion:
    """A pass in the pipeline. It stays until `remove`, or until the end of a `with` block."""

    def __init__(self, own: _route.OwnPass, among: list[_route.OwnPass]) -> None:
        self.name = own.name
        self._own, self._among = own, among

    def remove(self) -> None:
        """Takes it out, with the passes that were inserted after it by name."""
        if self._own in self._among:
            self._among.remove(self._own)
            for follower in [own for own in self._among if own.after == self.name]:
                Insertion(follower, self._among).remove()

    def __enter__(self) -> "Insertion":
        return self

    def __exit__(self, *_: object) -> None:
        self.remove()


def insert(
    function: Callable[[Graph], Graph | None], *, after: str, name: str | None = None, keeps_bits: bool = False
) -> Insertion:
    """Runs `function` on every kernel that is launched from now on, after the pass of that name or "tensor_graph".

    It gets a copy of the graph, and edits that or returns another. With `keeps_bits`, verification allows it no change
    of rounding. After a pass of the pl dialect, or its "frontend", it runs on that dialect's kernels.
    """
    if not callable(function):
        raise TypeError(f"a pass is a function from a graph to a graph, not a {type(function).__name__}")
    known = {name: dialect for dialect, first in _FIRST_STAGES.items() for name in (first, *names(dialect))}
    if after not in known:
        raise ValueError(f"there is no pass {after!r} to follow; there are {', '.join(known)}")
    name = getattr(function, "__name__", type(function).__name__) if name is None else name
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise ValueError(f"{name!r} cannot name a pass: give name= a word of up to 64 ASCII letters and digits")
    if name in (*known, "all"):
        raise ValueError(f"the name {name!r} is taken: give name= another")
    code = getattr(function, "__code__", None)
    where = frames.location(code.co_filename, code.co_firstlineno) if code else frames.location_of_call(sys._getframe())
    own = _route.OwnPass(name, after, _on_core_graphs(function), keeps_bits, *(where or ("", 0)))
    among = _inserted(known[after])
    among.append(own)
    return Insertion(own, among)


@contextlib.contextmanager
def options(*, full: bool = True, verify: bool = False) -> Iterator[None]:
    """Inside the block, launches behave as under `--full`, and with `verify` as under `--verify-passes`."""
    earlier = _route.route
    _route.route = earlier._replace(full=full or verify, verifies_passes=verify)
    try:
        yield
    finally:
        _route.route = earlier


def _on_core_graphs(function: Callable[[Graph], Graph | None]) -> Callable[["_core.ir.Graph"], "_core.ir.Graph"]:
    def run(core: "_core.ir.Graph") -> "_core.ir.Graph":
        graph = Graph(core)
        try:
            result = function(graph)
        except Exception as error:
            where = frames.prefix(frames.location_of_error(error))
            raise _core.InputError(f"{where}{wording.describe(error)}") from error
        if not isinstance(result, Graph | None):
            raise _core.InputError(f"it returns a {type(result).__name__}, and not a graph or None")
        try:
            return (graph if result is None else result).finish()
        except Exception as error:
            raise _core.InputError(f"it leaves a malformed graph: {error}") from error

    return run
