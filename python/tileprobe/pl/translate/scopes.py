"""`with` statements, and the tasks that device scopes and calls of device functions become."""

import ast
import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tileprobe.pl import emit, memory, scalars
from tileprobe.pl.enums import DataType, Level, ScopeMode, SplitMode
from tileprobe.pl.errors import ParserSyntaxError, rejected, unsupported
from tileprobe.pl.translate import calls, carrying, cores, expressions, statements, task_arguments
from tileprobe.pl.translate.state import Core, Task, Translation
from tileprobe.pl.values import Array, Int, Scalar, Shaped, Tensor


@dataclasses.dataclass
class Dispatch:
    """What a scope or a call says of its task."""

    name: str = ""
    deps: Any = ()
    untracked: Sequence[Shaped] = ()
    dumps: Sequence[Shaped] = ()
    arguments: "Sequence[task_arguments.TaskArgument]" = ()
    results: Callable[[], Sequence[Any]] = list  # What it leaves, once its body has been translated.
    blocks: Int | None = None
    predicate: ast.expr | None = None
    is_halved: bool = False
    is_numbered: bool = False
    has_barrier: bool = False

    @classmethod
    def from_keywords(cls, t: Translation, call: ast.Call) -> "Dispatch":
        attrs = calls.keyword(t, call, "attrs", {})
        splits = calls.keyword(t, call, "optimizations", None) or ()
        return cls(
            name=calls.keyword(t, call, "name_hint", ""),
            deps=calls.keyword(t, call, "deps", None) or (),
            untracked=calls.keyword(t, call, "no_dep_args", None) or (),
            dumps=calls.keyword(t, call, "dumps", None) or attrs.get("dump_vars", ()),
            blocks=calls.keyword(t, call, "core_num", attrs.get("core_num")),
            predicate=next((each.value for each in call.keywords if each.arg == "predicate"), None),
            is_halved=any(each in (SplitMode.UP_DOWN, SplitMode.LEFT_RIGHT) for each in splits),
        )


def run(t: Translation, items: list[ast.withitem], body: list[ast.stmt]) -> None:
    call, result = items[0].context_expr, items[0].optional_vars
    if len(items) > 1:
        body = [ast.copy_location(ast.With(items[1:], body), call)]
    kind = calls.spelt(call)
    if not isinstance(call, ast.Call) or kind not in ("at", "spmd", "cluster", "scope", "manual_scope"):
        raise unsupported(f"`with {ast.unparse(getattr(call, 'func', call))}`")
    if kind == "spmd":
        return spmd(t, call, body, result=result)
    first = expressions.evaluate(t, call.args[0]) if call.args else None
    if kind in ("scope", "manual_scope"):
        if t.on_device:
            raise ParserSyntaxError(f"pl.{kind} belongs in orchestration, and not in a device function")
        is_manual = kind == "manual_scope" or calls.keyword(t, call, "mode", first) == ScopeMode.MANUAL
        with t.changed(is_manual=t.is_manual or is_manual):
            return statements.run(t, body)
    level = calls.keyword(t, call, "level", first or Level.CORE_GROUP)
    if level.value > Level.CHIP.value:
        raise unsupported(f"a scope of several chips (pl.Level.{level.name})")
    if level == Level.CHIP or (kind == "cluster" and not cores.pairs_cores(t, body)):
        return statements.run(t, body)
    _scope(t, call, Dispatch.from_keywords(t, call), body, None, result)


def spmd(
    t: Translation, call: ast.Call, body: list[ast.stmt], index: ast.expr | None = None, result: ast.expr | None = None
) -> None:
    options = Dispatch.from_keywords(t, call)
    if call.args:
        options.blocks = expressions.evaluate(t, call.args[0])
    if options.blocks is None:
        raise ParserSyntaxError("pl.spmd needs its number of blocks")
    options.has_barrier = cores.mentions(t.frame.function, body, "syncall")
    _scope(t, call, options, body, index, result)


def _scope(
    t: Translation, call: ast.Call, options: Dispatch, body: list[ast.stmt], index: Any, result: ast.expr | None
) -> None:
    frame = t.frame
    start, outer = frame.variables, frame.carried

    def block() -> None:
        frame.variables = dict(start)
        if index is not None:
            statements.assign(t, index, t.core.block)
        cores.run_device_code(t, body)

    options.is_numbered = result is not None
    if t.dump_marks:
        used = {node.id for statement in body for node in ast.walk(statement) if isinstance(node, ast.Name)}
        options.dumps = [*options.dumps, *marked(t, (expressions.variable(t, name) for name in sorted(used)))]
    if t.lists_arguments and not t.on_device:
        options.arguments, options.results = task_arguments.captured(t, body), lambda: task_arguments.left_by(t, body)
    if not t.on_device and frame.loop_yield not in body:
        frame.carried = None
    with t.changed(call=calls.spelt(call)):
        task_id = dispatch(t, options, block)
    frame.carried = outer
    for value in frame.variables.values():
        publish(t, value)
    if result is not None:
        statements.assign(t, result, task_id)


def dispatch(t: Translation, options: Dispatch, body: Callable[[], None]) -> Int:
    """Runs device code as one task, or as a part of the task under way. Gives the task's id."""
    if t.on_device:
        _run_blocks(t, options, body)
        return carrying.NO_TASK
    hints = {
        "name": options.name or None,
        "after": task_ids(options.deps) or None,
        "numbered": options.is_numbered or None,
        "manual": t.is_manual or None,
        "dumps": ",".join(dict.fromkeys(each.name for each in options.dumps)) or None,
    }
    where = t.lines[-1]
    results, (block,) = t.add("task", [], {key: emit.plain(value) for key, value in hints.items() if value is not None})
    reason = ("untracked", "a task opts it out with no_dep")
    untracked = {(t.owner(each), writes): reason for each in options.untracked for writes in (False, True)}
    with t.changed(block=block, on_device=True, core=Core(), hints=t.hints | untracked):
        task = Task(t.reserve())
        with t.changed(call=""):
            wanted = True if options.predicate is None else expressions.evaluate(t, options.predicate)
        with t.changed(task=task, block=_guarded(t, wanted)):
            start = t.reserve()
            _run_blocks(t, options, body)
            if t.lists_arguments:
                task_arguments.record(t, options.arguments, options.results(), options.dumps, start)
    t.lines[-1] = where
    return scalars.of_symbol(results[0], DataType.TASK_ID) if results else carrying.NO_TASK


def task_ids(deps: Any) -> list[Int]:
    if isinstance(deps, list | tuple):
        return [each for dep in deps for each in task_ids(dep)]
    if isinstance(deps, Array) and isinstance(deps.shape[0], int):
        return [memory.element(deps, [place]) for place in range(deps.shape[0])]
    if deps is not None and not isinstance(deps, int | Scalar):
        raise rejected("deps= takes task ids, and arrays of them")
    return [] if deps is None else [deps]


def marked(t: Translation, values: Iterable[Any]) -> list[Shaped]:
    """Those that `pl.dump_tag` has marked."""
    return [value for value in values if any(value is mark for mark in t.dump_marks)]


def publish(t: Translation, value: Any) -> None:
    """A tensor that a task has computed is in global memory for whatever follows."""
    if isinstance(value, tuple | list):
        for each in value:
            publish(t, each)
    elif isinstance(value, Tensor) and not t.on_device:
        value.is_global = True


def _guarded(t: Translation, condition: Any) -> int:
    """A block that runs only where the condition holds."""
    condition = expressions.truth(condition)
    return t.block if condition is True else t.add("if", [], {"condition": scalars.expr_of(condition)})[1][0]


def _run_blocks(t: Translation, options: Dispatch, body: Callable[[], None]) -> None:
    count, where = options.blocks, t.lines[-1]
    if count is None:
        with cores.own_memory(t, options.is_halved), t.changed(call=""):
            return body()
    if isinstance(count, int) and count <= 0:
        raise rejected(f"the number of blocks must be positive, and is {count}")
    places: list[tuple[Int, int]] = []
    if options.has_barrier:  # Blocks that wait for each other need values of their own, so each gets a copy.
        most = cores.vector_cores(t)
        if isinstance(count, int) and count > most:
            raise rejected(f"{count} blocks cannot meet at pl.system.syncall: the chip runs at most {most} at once")
        with t.inside(t.add("together", [], {})[1][0]):
            for index in range(count if isinstance(count, int) else most):
                with t.inside(t.add("strand", [], {"block": index})[1][0]):
                    places.append((index, _guarded(t, scalars.binary("lt", index, count))))
    else:
        bounds = {"start": 0, "stop": scalars.expr_of(count), "step": 1, "unordered": "blocks"}
        (symbol,), (block,) = t.add("loop", [], bounds)
        places.append((scalars.of_symbol(symbol), block))
    for number, block in places:
        t.lines[-1] = where
        core = dataclasses.replace(t.core, block=number, blocks=count)
        with t.changed(block=block, core=core, call=""), cores.own_memory(t, options.is_halved):
            body()
