"""`for` and `while`."""

import ast
import dataclasses
import sys
from collections.abc import Callable, Iterator
from typing import Any

from tileprobe.pl import scalars
from tileprobe.pl.errors import ParserSyntaxError, ParserTypeError, rejected
from tileprobe.pl.functions import nodes_in
from tileprobe.pl.translate import calls, cores, expressions, printed, scopes, statements
from tileprobe.pl.translate.carrying import UNDEFINED, Carry, Late, Places
from tileprobe.pl.translate.state import Translation
from tileprobe.pl.values import Int

_MOST_UNROLLED = 1 << 14
_MOST_UNROLLED_FOR_SWAPS = 64


@dataclasses.dataclass
class _Loop:
    node: ast.For | ast.While
    kind: str
    body: list[ast.stmt]
    bounds: tuple[Int, Int, Int] = (0, sys.maxsize, 1)
    index: ast.expr | None = None
    test: ast.expr | None = None
    carried: dict[str, Any] = dataclasses.field(default_factory=dict)

    def indices(self) -> range | None:
        start, stop, step = self.bounds
        is_static = isinstance(start, int) and isinstance(stop, int) and isinstance(step, int) and self.test is None
        return range(start, stop, step) if is_static else None  # type: ignore[arg-type]


def run(t: Translation, node: ast.For | ast.While) -> None:
    if isinstance(node, ast.While):
        return _run(t, _Loop(node, "while", node.body, test=node.test))
    kind = calls.spelt(node.iter)
    if not isinstance(node.iter, ast.Call) or kind not in _KINDS:
        raise ParserSyntaxError("a loop must be over pl.range, parallel, unroll, pipeline, while_, spmd or split_aiv")
    _KINDS[kind](t, node, node.iter)


def _counted(t: Translation, node: ast.For, call: ast.Call) -> None:
    bounds = expressions.evaluate_all(t, call.args)
    if not 1 <= len(bounds) <= 3:
        raise ParserSyntaxError("a loop takes a stop, a start and a stop, or those and a step")
    start, stop, step = [0, *bounds, 1] if len(bounds) == 1 else [*bounds, 1][:3]
    for bound in (start, stop, step):
        scalars.expr_of(bound)
    if step == 0:
        raise rejected("the step of a loop cannot be zero")
    loop = _Loop(node, calls.spelt(call), node.body, (start, stop, step), node.target)
    if isinstance(node.target, ast.Tuple) and len(node.target.elts) == 2:
        loop.index, loop.carried = node.target.elts[0], _carried(t, call, node.target.elts[1])
    _run(t, loop)


def _while(t: Translation, node: ast.For, call: ast.Call) -> None:
    match node.body:
        case [ast.Expr(ast.Call(args=[test]) as first), *body] if calls.spelt(first) == "cond":
            return _run(t, _Loop(node, "while", body, test=test, carried=_carried(t, call, node.target)))
    raise ParserSyntaxError("the first statement under pl.while_ must be pl.cond(...)")


_KINDS: dict[str, Callable[[Translation, ast.For, ast.Call], None]] = {
    **dict.fromkeys(("range", "parallel", "unroll", "pipeline"), _counted),
    "while_": _while,
    "spmd": lambda t, node, call: scopes.spmd(t, call, node.body, index=node.target),
    "split_aiv": lambda t, node, call: cores.split_region(t, node, call),
}


def _carried(t: Translation, call: ast.Call, names: ast.expr) -> dict[str, Any]:
    given = calls.keyword(t, call, "init_values", ())
    targets = names.elts if isinstance(names, ast.Tuple | ast.List) else [names]
    if not isinstance(given, tuple | list) or len(given) != len(targets):
        raise ParserTypeError(f"the loop names {len(targets)} carried values, and init_values must have as many")
    return {ast.unparse(target): value for target, value in zip(targets, given, strict=True)}


def _run(t: Translation, loop: _Loop) -> None:
    frame, key = t.frame, (loop.node, *t.lines)
    outer = frame.carried, frame.loop_yield
    frame.carried, frame.loop_yield = list(loop.carried), _last_yield(loop.body) if loop.carried else None
    frame.variables |= loop.carried | {"$break": 0}
    indices, names = loop.indices(), _assigned(loop.body) | set(loop.carried)
    if loop.kind == "unroll" and (indices is None or len(indices) > _MOST_UNROLLED):
        raise rejected(f"pl.unroll needs constant bounds, and at most {_MOST_UNROLLED} iterations")
    # Only in a loop that is written out can a name stand for one parameter's memory, and then for another's.
    swaps = any((key, name) in t.lessons for name in names)
    if indices is not None and (loop.kind == "unroll" or len(indices) <= (_MOST_UNROLLED_FOR_SWAPS if swaps else 0)):
        for index in indices:
            statements.unless(t, "$break", lambda: _iterate(t, loop, index))  # noqa: B023
    else:
        _emit(t, loop, names, key)
    results = [frame.variables[name] for name in loop.carried]
    for target in _targets(frame.loop_yield):
        parts = target.elts if isinstance(target, ast.Tuple) else [target]
        if len(parts) != len(results):
            raise ParserTypeError(f"the loop carries {len(results)} values, and its results have {len(parts)} names")
        frame.variables.update(zip(map(ast.unparse, parts), results, strict=True))
    if t.is_dump and frame.loop_yield is None:  # Results that are yielded inside a region are printed without names.
        frame.variables.update(zip(map(printed.result_name, loop.carried), results, strict=True))
    frame.carried, frame.loop_yield = outer
    frame.variables |= dict.fromkeys(("$skip", "$break"), frame.variables["$returned"])


def _emit(t: Translation, loop: _Loop, names: set[str], key: tuple[object, ...]) -> None:
    frame, where = t.frame, t.lines[-1]
    places = Places(t.reserve(), surely_runs=bool(loop.indices()))
    if loop.test is not None:
        names = names | {"$break"}
    carries = {name: Carry(t, name, frame.variables.get(name, UNDEFINED), places, key) for name in sorted(names)}
    attributes = dict(zip(("start", "stop", "step"), map(scalars.expr_of, loop.bounds), strict=True))
    hints: dict[str, object] = {}
    if "$break" in names:
        hints["while"] = scalars.expr_of(scalars.binary("eq", carries["$break"].inside(), 0))
    if loop.kind == "parallel" and not t.on_device and not t.is_dump:  # No pass answers for that promise.
        hints["unordered"] = "iterations"
    with t.changed(call=loop.kind):
        (index,), (body,) = t.add("loop", [], attributes | hints)
    if isinstance(loop.index, ast.Name):
        t.builder.name(index, loop.index.id)
    frame.variables |= {name: Late(carry.inside) for name, carry in carries.items()} | {"$break": 0, "$returned": 0}
    with t.inside(body):
        _iterate(t, loop, scalars.of_symbol(index))
        places.stage, places.commit = t.reserve(), t.reserve()
    t.lines[-1] = where
    for name, carry in carries.items():
        carry.close(frame.variables[name])
    frame.variables |= {name: Late(carry.after) for name, carry in carries.items()}


def _iterate(t: Translation, loop: _Loop, index: Int) -> None:
    t.frame.variables["$skip"] = 0
    if loop.index is not None:
        statements.assign(t, loop.index, index)
    goes_on = True if loop.test is None else expressions.evaluate(t, loop.test)
    statements.branch(t, goes_on, lambda: statements.run(t, loop.body), lambda: t.frame.variables.update({"$break": 1}))


def _last_yield(body: list[ast.stmt]) -> ast.stmt | None:
    last = body[-1] if body else None
    if isinstance(last, ast.With):
        return _last_yield(last.body)
    return last if calls.spelt(getattr(last, "value", None)) == "yield_" else None


def _targets(statement: ast.stmt | None) -> list[ast.expr]:
    if isinstance(statement, ast.AnnAssign):
        return [statement.target]
    return statement.targets if isinstance(statement, ast.Assign) else []


def _assigned(body: list[ast.stmt]) -> set[str]:
    names = {"$break"} if any(isinstance(each, ast.Break) for each in _outside_loops(body)) else set()
    for node in nodes_in(body):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            names.add(ast.unparse(node.value))
        elif isinstance(node, ast.Return):
            names |= {"$return", "$returned", "$break"}
    return names


def _outside_loops(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        yield statement
        if isinstance(statement, ast.If | ast.With):
            yield from _outside_loops(statement.body + getattr(statement, "orelse", []))
