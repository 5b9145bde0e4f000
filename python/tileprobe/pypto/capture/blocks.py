"""Opens and closes the graph's loops and branches."""

from collections.abc import Hashable, Iterator
from typing import Any

from tileprobe.pypto import config
from tileprobe.pypto.capture import recording, variables
from tileprobe.pypto.capture.paths import Paths
from tileprobe.pypto.capture.recording import Block, StartOver
from tileprobe.pypto.error import WRONG_LOOP, rejected, unsupported
from tileprobe.pypto.symbolic_scalar import SymbolicScalar


def open_loop(attributes: dict[str, Any]) -> tuple[SymbolicScalar, Block]:
    """The index and the body of a new loop."""
    graph = recording.current()
    before = graph.reserve()
    (index,), (body,) = graph.add("loop", [], attributes)
    if "index_name" in attributes:
        graph.builder.name(index, attributes["index_name"])
    return SymbolicScalar.of_value(index), Block(body, Paths(graph.block.paths), graph.block, before)


def open_branch(condition: SymbolicScalar, merged_at: Hashable = None) -> tuple[Block, Block]:
    """The arms of a new `if`."""
    graph = recording.current()
    outer, before, expr = graph.block, graph.reserve(), condition.expr
    then, otherwise = graph.add("if", [], {"condition": expr})[1]
    return (
        Block(then, outer.paths, outer, before, merged_at, (expr, True)),
        Block(otherwise, outer.paths, outer, before, merged_at, (expr, False)),
    )


def each_path(body: Block) -> Iterator[None]:
    """Yields once for each path through a body, which the caller then runs. Its settings end with it."""
    graph = recording.current()
    settings = config.snapshot()
    while True:
        graph.block, graph.operands = body, {}
        yield
        if graph.block.paths is not body.paths:
            raise left_early()
        for block in reversed(graph.block.lineage()[len(body.lineage()) - 1 :]):
            variables.undo(block)
        config.restore(settings)
        if not body.paths.advance():
            break
    graph.block, graph.operands = body.parent or body, {}


def known_truth(condition: SymbolicScalar) -> bool | None:
    """Its value, if it is constant or an enclosing branch has tested it."""
    if (value := condition.constant) is not None:
        return value != 0
    expr = condition.expr
    tested = (block.known for block in recording.current().block.lineage() if block.known)
    return next((truth for earlier, truth in tested if earlier.is_same(expr)), None)


def fork(condition: SymbolicScalar) -> bool:
    """Follows one arm to the end of the enclosing body. The other arm gets a run of its own."""
    if (truth := known_truth(condition)) is not None:
        return truth
    graph = recording.current()
    paths = graph.block.paths
    merging = {block.merged_at for block in graph.block.lineage() if block.paths is paths and block.merged_at}
    if merging:
        graph.lessons.forked |= merging
        raise StartOver
    if paths is graph.body.paths and not graph.can_rerun:
        raise unsupported("`pypto.cond` outside every `pypto.loop` of a `pypto.function`")
    then, otherwise = open_branch(condition)
    truth = paths.turn()
    graph.block = then if truth else otherwise
    return truth


def left_early() -> Exception:
    return rejected(WRONG_LOOP, "a `pypto.loop` was left by `break` or `return`, which it does not support")
