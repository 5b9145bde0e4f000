"""The cube core and the two vector lanes of one block. Each gets its own copy of its code, in a `strand`."""

import ast
import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tileprobe.pl.capacity import Ledger, cube_cores
from tileprobe.pl.enums import FunctionType, SplitMode
from tileprobe.pl.errors import ParserSyntaxError
from tileprobe.pl.functions import Function, method_name, nodes_in
from tileprobe.pl.translate import calls, carrying, expressions, statements
from tileprobe.pl.translate.state import Frame, Translation

LANES = (0, 1)


def vector_cores(t: Translation) -> int:
    return cube_cores(t.is_950) * len(LANES)


@contextlib.contextmanager
def own_memory(t: Translation, is_halved: bool = False) -> Iterator[None]:
    ledger = Ledger(t.is_950, is_halved)
    with t.changed(ledger=ledger):
        yield
    if t.checks_capacity:
        ledger.check()


def callees(function: Function, nodes: Sequence[ast.AST]) -> list[Function]:
    """The functions that this part of a function names."""
    found = []
    for node in nodes_in(nodes):
        if function.program and (name := method_name(node)):
            found.append(function.program.functions.get(name))
        elif isinstance(node, ast.Name):
            found.append(function.names.get(node.id))
    return list(dict.fromkeys(each for each in found if isinstance(each, Function)))


def mentions(function: Function, nodes: Sequence[ast.AST], *words: str, seen: tuple[Function, ...] = ()) -> bool:
    """Whether it, or a function that it calls, calls one of these operations."""
    if any(calls.spelt(node) in words for node in nodes_in(nodes)):
        return True
    inner = (callee for callee in callees(function, nodes) if callee not in seen)
    return any(mentions(callee, callee.definition.body, *words, seen=(*seen, callee)) for callee in inner)


def attribute(t: Translation, function: Function, name: str) -> Any:
    """What `attrs=` or `pl.func_attr` says. It may use the parameters only while the function is under way."""
    for statement in function.definition.body:
        match statement:
            case ast.Expr(ast.Call(args=[ast.Dict(keys, values)]) as call) if calls.spelt(call) == "func_attr":
                for key, value in zip(keys, values, strict=True):
                    if isinstance(key, ast.Constant) and key.value == name:
                        with t.changed(frames=t.frames if t.frame.function is function else [Frame(function)]):
                            return expressions.evaluate(t, value)
    return function.attrs.get(name)


def is_split(t: Translation, function: Function) -> bool:
    return attribute(t, function, "split") not in (None, 0, SplitMode.NONE)


def is_yet_to_be_halved(t: Translation, function: Function) -> bool:
    """Whether its types are those of whole tiles, of which the compiler gives each lane a half."""
    return is_split(t, function) and not any(attribute(t, function, key) for key in ("split_aiv", "dual_aiv_dispatch"))


def pairs_cores(t: Translation, body: Sequence[ast.stmt]) -> Function | None:
    """The vector function, where the statements call one and a cube function."""
    plain = [statement for statement in body if not hasattr(statement, "body")]
    called = {callee.func_type: callee for callee in callees(t.frame.function, plain)}
    return called.get(FunctionType.AIV) if FunctionType.AIC in called else None


def run_device_code(t: Translation, body: Sequence[ast.stmt]) -> None:
    vector = None if t.core.lanes else pairs_cores(t, body)
    if vector is None:
        return statements.run(t, body)
    core = dataclasses.replace(t.core, lanes=_lanes_of(t, vector))
    with t.changed(block=t.add("together", [], {})[1][0], core=core):
        statements.run(t, body)


def run_function(t: Translation, function: Function, body: Callable[[], None]) -> None:
    """Runs the body of a device function on each core that it is for."""
    role = {FunctionType.AIC: "aic", FunctionType.AIV: "aiv"}.get(function.func_type, "")
    if t.core.lanes and role and not t.core.role:
        for lane in LANES[: t.core.lanes] if role == "aiv" else [None]:
            _strand(t, body, role=role, lane=lane)
    elif t.core.lane is None and role != "aic" and not t.core.role and _lanes_of(t, function) > 1:
        on_both_lanes(t, body)
    else:
        body()


def on_both_lanes(t: Translation, body: Callable[[], None], **core: Any) -> None:
    with t.inside(t.add("together", [], {})[1][0]):
        for lane in LANES:
            _strand(t, body, lane=lane, **core)


def split_region(t: Translation, node: ast.For, call: ast.Call) -> None:
    """`for lane in pl.split_aiv(2, mode=...)`."""
    if not t.on_device:
        raise ParserSyntaxError("pl.split_aiv belongs in a device scope")
    frame, mode = t.frame, calls.keyword(t, call, "mode", SplitMode.NONE)
    start, ends = frame.variables, []

    def body() -> None:
        frame.variables = dict(start)
        statements.assign(t, node.target, t.core.lane or 0)
        statements.run(t, node.body)
        ends.append(frame.variables)

    names = {each.id for each in nodes_in(node.body) if isinstance(each, ast.Name)}
    knows_lane = ast.unparse(node.target) in names or mentions(
        frame.function, node.body, "aiv_shard", "aic_gather", "get_subblock_idx"
    )
    if t.core.lane is not None:
        with t.changed(core=dataclasses.replace(t.core, split=mode.value)):
            return body()
    if mode != SplitMode.NONE and not knows_lane:  # The compiler halves it, which changes no value.
        with own_memory(t, is_halved=True):
            return body()
    on_both_lanes(t, body, split=mode.value)
    frame.variables = {}
    for name in ends[0] | ends[1]:
        first, second = (end.get(name, carrying.UNDEFINED) for end in ends)
        frame.variables[name] = first if first is second else carrying.Lanes((first, second))


def _strand(t: Translation, body: Callable[[], None], **core: Any) -> None:
    where = t.lines[-1]
    with t.changed(block=t.add("strand", [], {})[1][0], core=dataclasses.replace(t.core, **core)), own_memory(t, True):
        body()
    t.lines[-1] = where


def _lanes_of(t: Translation, function: Function) -> int:
    """Code that knows nothing of lanes is written for whole tiles. The compiler halves it, or idles a lane."""
    body = function.definition.body
    own = nodes_in(body)
    words = {calls.spelt(node) for node in own}
    if "split_aiv" in words or function.func_type not in (FunctionType.AIV, FunctionType.InCore):
        return 1
    halves = any(
        isinstance(node, ast.keyword) and node.arg == "split" and getattr(node.value, "value", 1) != 0 for node in own
    )
    is_dual = (
        is_split(t, function) or attribute(t, function, "dual_aiv_dispatch") or attribute(t, function, "split_aiv")
    )
    knows_lane = words & {"get_subblock_idx", "aiv_shard", "aic_gather"}
    is_halved_already = halves and attribute(t, function, "split_aiv")
    return 2 if is_halved_already or (knows_lane and (halves or is_dual)) else 1
