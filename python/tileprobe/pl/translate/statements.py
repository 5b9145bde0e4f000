"""Assignments, branches and exits.

`break`, `continue` and `return` set `$skip`. It is merged like any variable, and what follows runs only where it is 0.
"""

import ast
from collections.abc import Callable, Sequence
from typing import Any

from tileprobe.pl.errors import ParserSyntaxError, ParserTypeError
from tileprobe.pl.translate import calls, carrying, expressions, loops, scopes, subscripts, typed
from tileprobe.pl.translate.carrying import UNDEFINED
from tileprobe.pl.translate.state import Translation
from tileprobe.pl.values import Declared, Scalar, Shaped


def run(t: Translation, statements: Sequence[ast.stmt]) -> None:
    for place, statement in enumerate(statements):
        t.move_to(statement)
        tiles = t.placement.of(t) if t.placement and t.on_device else None
        if tiles:
            tiles.before(statement)
        declared = expressions.declared(t, statement.annotation) if isinstance(statement, ast.AnnAssign) else None
        _run_one(t, statement, declared)
        if tiles:
            tiles.after(statement, declared)
        skip = expressions.variable(t, "$skip") if place + 1 < len(statements) else 0
        if isinstance(skip, Scalar):
            return unless(t, "$skip", lambda: run(t, statements[place + 1 :]))  # noqa: B023
        if skip:
            return


def unless(t: Translation, flag: str, body: Callable[[], None]) -> None:
    def unflagged() -> None:
        t.frame.variables[flag] = 0
        body()

    branch(t, expressions.variable(t, flag), lambda: None, unflagged)


def branch(t: Translation, condition: Any, then: Callable[[], None], otherwise: Callable[[], None]) -> None:
    condition = expressions.truth(condition)
    if not isinstance(condition, Scalar):
        return then() if condition else otherwise()
    frame, where, before = t.frame, t.lines[-1], t.reserve()
    arms = t.add("if", [], {"condition": condition.expr})[1]
    start, ends = frame.variables, []
    for arm, body in zip(arms, (then, otherwise), strict=True):
        frame.variables = dict(start)
        with t.inside(arm):
            body()
        ends.append(frame.variables)
    t.lines[-1], frame.variables = where, {}
    for name in ends[0] | ends[1]:
        values = [end.get(name, UNDEFINED) for end in ends]
        frame.variables[name] = values[0] if values[0] is values[1] else carrying.merged(t, name, values, before, arms)


def assign(t: Translation, target: ast.expr, value: Any) -> None:
    match target:
        case ast.Name(name):
            if isinstance(value, Shaped) and not value.name:
                value.name = name
                if getattr(value, "parent", None) is None and value.value not in t.parameters:
                    t.builder.name(value.value, name)
            t.dump_marks[:] = [mark for mark in t.dump_marks if mark is not t.frame.variables.get(name)]
            t.frame.variables[name] = value
        case ast.Tuple(targets) | ast.List(targets):
            values = value if isinstance(value, tuple | list) else (value,)
            if len(values) != len(targets):
                raise ParserTypeError(f"{len(targets)} names are given {len(values)} values")
            for each, part in zip(targets, values, strict=True):
                assign(t, each, part)
        case ast.Subscript(ast.Name() as base, index):
            whole = expressions.evaluate(t, base)
            changed = subscripts.write(t, whole, expressions.evaluate(t, index), value)
            if changed is not whole:
                assign(t, base, changed)
        case _:
            raise ParserSyntaxError(f"a kernel cannot assign to `{ast.unparse(target)}`")


def _run_one(t: Translation, statement: ast.stmt, declared: Declared | None) -> None:
    frame = t.frame
    match statement:
        case ast.Assign(value=value) | ast.AnnAssign(value=value) | ast.Expr(value) if _ends_iteration(t, statement):
            assert isinstance(value, ast.Call)
            values = expressions.evaluate_all(t, value.args)
            if len(values) != len(frame.carried or ()):
                raise ParserTypeError(f"the loop carries {len(frame.carried or ())} values, and yields {len(values)}")
            frame.variables.update(zip(frame.carried or (), values, strict=True))
        case ast.Assign(targets, value):
            result = expressions.evaluate(t, value)
            for target in targets:
                assign(t, target, result)
        case ast.AnnAssign(target, value=value):
            if value is not None and declared:
                assign(t, target, typed.evaluate_as(t, value, declared))
        case ast.AugAssign(target, operator, value):
            sides = (expressions.evaluate(t, side) for side in (target, value))
            assign(t, target, expressions.binary(t, operator, *sides))
        case ast.Expr(ast.Call(ast.Attribute(attr="bind_dynamic"), [_, ast.expr() as extent]) as call):
            typed.bind_dynamic(t, call, extent)
        case ast.Expr(value):
            expressions.evaluate(t, value)
        case ast.If(test, body, others):
            branch(t, expressions.evaluate(t, test), lambda: run(t, body), lambda: run(t, others))
        case ast.For(orelse=[]) | ast.While(orelse=[]):
            loops.run(t, statement)
        case ast.With(items, body):
            scopes.run(t, items, body)
        case ast.Break() | ast.Continue():
            if frame.carried is None:
                raise ParserSyntaxError("`break` and `continue` need a loop, within the same scope of a task")
            frame.variables |= {"$skip": 1} | ({"$break": 1} if isinstance(statement, ast.Break) else {})
        case ast.Return(value):
            result = value and expressions.evaluate(t, value)
            frame.variables |= {"$return": result, "$skip": 1, "$break": 1, "$returned": 1}
        case ast.Pass():
            pass
        case _:
            raise ParserSyntaxError(f"a kernel cannot hold this statement: `{ast.unparse(statement).splitlines()[0]}`")


def _ends_iteration(t: Translation, statement: ast.stmt) -> bool:
    if statement is t.frame.loop_yield:
        return True
    return bool(t.frame.carried) and isinstance(statement, ast.Expr) and calls.spelt(statement.value) == "yield_"
