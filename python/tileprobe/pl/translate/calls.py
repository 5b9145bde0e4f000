"""Calls of operations, of the user's functions, and of Python on constants."""

import ast
import enum
import inspect
from collections.abc import Callable
from typing import Any

from tileprobe.pl import annotations, emit, scalars
from tileprobe.pl.enums import DataType, FunctionType, MemorySpace, ParamDirection
from tileprobe.pl.errors import ParserSyntaxError, ParserTypeError, rejected, unsupported
from tileprobe.pl.functions import Function
from tileprobe.pl.names import Operation
from tileprobe.pl.translate import cores, expressions, printed, registry, scopes, statements, task_arguments, typed
from tileprobe.pl.translate.carrying import UNDEFINED
from tileprobe.pl.translate.state import Frame, Translation
from tileprobe.pl.values import Declared, Scalar, Shaped, Tensor, Tile

_DEEPEST = 32
_ON_DEVICE = {FunctionType[name] for name in ("InCore", "AIC", "AIV", "Group", "Spmd")}
_TASK_KEYWORDS = {"attrs", "deps", "dumps", "core_num", "sync_start", "predicate", "allow_early_resolve"}
_ON_SCALARS = {name: name for name in ("add", "sub", "mul", "div", "min", "max")} | {"minimum": "min", "maximum": "max"}
_CONSTRUCTORS = (annotations.MemRef, annotations.TileView, annotations.TensorView, annotations.dynamic)


def spelt(node: ast.AST | None) -> str:
    """The last word of what a call calls."""
    callee = node.func if isinstance(node, ast.Call) else None
    return getattr(callee, "attr", None) or getattr(callee, "id", "")


def keyword(t: Translation, node: ast.Call, name: str, default: Any) -> Any:
    return next((expressions.evaluate(t, each.value) for each in node.keywords if each.arg == name), default)


def call(t: Translation, node: ast.Call, declared: Declared | None = None) -> Any:
    callee, where = expressions.evaluate(t, node.func), t.lines[-1]
    if isinstance(callee, Operation) and callee.name in ("submit", "spmd_submit"):
        result = _submit(t, node)
    elif isinstance(callee, Function):
        result = _call_function(t, node, callee, node.args)[0]
    else:
        arguments, keywords = expressions.evaluate_all(t, node.args), _keywords(t, node, {"attrs", "span"})
        t.move_to(node)
        if isinstance(callee, Operation):
            result = operate(t, callee.name, *printed.as_written(callee.name, arguments, keywords), declared)
        else:
            result = _call_python(t, node, callee, arguments, keywords)
    t.lines[-1] = where
    return result


def operate(
    t: Translation, name: str, arguments: list[Any], keywords: dict[str, Any], declared: Declared | None = None
) -> Any:
    """Calls `pl.NAME`."""
    level, _, word = name.rpartition(".")
    given = [*arguments, *keywords.values()]
    operands = [
        each for value in given for each in (value if isinstance(value, list) else [value]) if isinstance(each, Shaped)
    ]
    with t.changed(call=name, declared=declared):
        if intrinsic := registry.INTRINSICS.get(name if level in ("array", "prefetch") else word):
            return _apply(intrinsic, [t, *arguments], keywords)
        if not operands and not level and (number := _on_scalars(word, arguments, keywords)) is not None:
            return number
        if (operation := emit.find(name, given)) is None:
            raise unsupported(f"pl.{name} (or it is misspelt)")
        if word == "store" and t.core.lane and not t.core.role and getattr(given[0], "space", None) == MemorySpace.Acc:
            return next(each for each in operands if isinstance(each, Tensor))  # There is one cube for both lanes.
        result = _apply(operation, arguments, keywords)
    if isinstance(result, Tile) and not result.name:
        typed.place(t, result)
    if isinstance(result, Tensor) and keywords.get("manual_dep"):
        t.hints |= {(result.value, writes): ("untracked", "it is created with manual_dep") for writes in (False, True)}
    if t.ledger and t.on_device:
        t.ledger.note(word, operands, result, t.where())
        if isinstance(result, Tensor) and not result.is_global and len(t.frames) == 2:
            t.computed[result.value] = t.where()
    return result


def invoke(
    t: Translation, function: Function, arguments: list[Any], keywords: dict[str, Any], options: scopes.Dispatch
) -> tuple[Any, Any]:
    """Inlines a call, and gives what it returns and the id of its task."""
    if function.foreign:
        raise unsupported(function.foreign)
    if len(t.frames) > _DEEPEST:
        raise ParserSyntaxError(f"calls are nested more than {_DEEPEST} deep; `{function.name}` cannot call itself")
    frame, caller, body = Frame(function), t.frames, function.definition.body
    given = _matched(function, arguments, keywords)
    callers = t.lines if len(caller) > 1 else []  # Nothing in the kernel calls the entry.
    inner = {
        "frames": [*caller, frame],
        "lines": [*callers, function.location()],
        "dump_marks": list(t.dump_marks),  # A function marks and rebinds only its own names.
    }
    with t.changed(**inner):
        directions = _bind(t, given)
        if options.blocks is None and function.func_type in _ON_DEVICE and not t.on_device:
            options.blocks = cores.attribute(t, function, "core_num")
    start, results = frame.variables | dict.fromkeys(("$skip", "$break", "$returned"), 0), []

    def run_body() -> None:
        with t.changed(**inner, hints=_direction_hints(t, function, start, directions) | t.hints):
            frame.variables = dict(start)
            (cores.run_device_code if t.on_device else statements.run)(t, body)
            results.append(expressions.variable(t, "$return"))
            hints = t.hints
        if not t.on_device:
            t.hints = hints

    task_id: Any = -1
    if function.func_type in _ON_DEVICE or options.blocks is not None:
        options.name = function.name
        options.has_barrier = options.blocks is not None and cores.mentions(function, body, "syncall")
        options.is_halved = cores.is_split(t, function)
        options.dumps = [*options.dumps, *scopes.marked(t, given.values())]
        options.arguments = [
            task_arguments.TaskArgument(given[each.arg], directions[each.arg]) for each in function.params
        ]
        options.results = lambda: list(results[0]) if isinstance(results[0], tuple) else results[:1]
        with t.changed(call=function.name):
            task_id = scopes.dispatch(t, options, lambda: cores.run_function(t, function, run_body))
    elif options.is_numbered or options.deps:
        raise unsupported(f"pl.submit of `{function.name}`, which is no device function")
    else:
        run_body()
    result = None if results[0] is UNDEFINED else results[0]
    scopes.publish(t, result)
    return result, task_id


def _keywords(t: Translation, node: ast.Call, ignored: set[str]) -> dict[str, Any]:
    keywords: dict[str, Any] = {}
    for each in node.keywords:
        if each.arg not in ignored:
            value = expressions.evaluate(t, each.value)
            keywords |= value if each.arg is None else {each.arg: value}
    return keywords


def _apply(function: Callable[..., Any], arguments: list[Any], keywords: dict[str, Any]) -> Any:
    try:
        return function(*arguments, **keywords)
    except TypeError:
        try:
            inspect.signature(function).bind(*arguments, **keywords)
        except TypeError as mismatch:
            raise rejected(str(mismatch)) from None
        raise


def _on_scalars(word: str, arguments: list[Any], keywords: dict[str, Any]) -> Any:
    values = [*arguments, *keywords.values()]
    if any(isinstance(value, annotations.DynVar) for value in values) and word in _ON_SCALARS:
        return annotations.DynVar("")
    if not values or not scalars.is_number(values[0]):
        return None
    if word == "cast":
        return scalars.cast(values[0], next(each for each in [*values, None] if isinstance(each, DataType | None)))  # type: ignore[arg-type]
    if word in _ON_SCALARS and len(values) == 2:
        return scalars.binary(_ON_SCALARS[word], *values)
    if word in ("neg", "abs"):
        return -values[0] if word == "neg" else scalars.maximum(values[0], -values[0])
    return None


def _call_python(t: Translation, node: ast.Call, callee: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
    """Constants may come from Python, as `math.sqrt(D)` does. A text can reach only a few built-in functions."""
    if callee is len and arguments and isinstance(arguments[0], Shaped):
        return arguments[0].shape[0]
    if callee not in _CONSTRUCTORS and any(isinstance(each, Scalar | Shaped) for each in arguments):
        if callee in (min, max, abs):
            return operate(t, callee.__name__, arguments, keywords)
        if callee in (int, float):
            return scalars.cast(arguments[0], DataType.INDEX if callee is int else DataType.FP32)
        if callee is range:
            raise ParserSyntaxError("the bounds of `range` must be constants; a loop over pl.range takes any")
        raise ParserSyntaxError(f"`{ast.unparse(node.func)}` is not part of the dialect; mark it with pl.jit.inline")
    is_method = isinstance(getattr(callee, "__self__", None), enum.Enum)
    is_harmless = is_method or callee in (*_CONSTRUCTORS, abs, bool, float, int, len, max, min, range, round)
    if t.frame.function.is_text and not is_harmless:
        raise ParserSyntaxError(f"a text cannot call `{ast.unparse(node.func)}`")
    return callee(*arguments, **keywords)


def _submit(t: Translation, node: ast.Call) -> tuple[Any, ...]:
    callee = expressions.evaluate(t, node.args[0]) if node.args else None
    if not isinstance(callee, Function):
        raise ParserSyntaxError("the first argument of pl.submit must be a function of the program: self.NAME")
    result, task_id = _call_function(t, node, callee, node.args[1:], is_numbered=True)
    return (*(result if isinstance(result, tuple) else () if result is None else (result,)), task_id)


def _call_function(
    t: Translation, node: ast.Call, function: Function, given: list[ast.expr], is_numbered: bool = False
) -> tuple[Any, Any]:
    arguments = expressions.evaluate_all(t, given)
    own = {param.arg for param in function.params}
    keywords = _keywords(t, node, _TASK_KEYWORDS - own)
    t.move_to(node)
    options = scopes.Dispatch.from_keywords(t, ast.Call(node.func, [], [k for k in node.keywords if k.arg not in own]))
    options.is_numbered = is_numbered
    directions = keyword(t, node, "attrs", {}).get("arg_directions", ())
    opted_out = {place for place, each in enumerate(given) if spelt(each) == "no_dep"}
    opted_out |= {place for place, each in enumerate(directions) if each == Operation("adir.no_dep")}
    options.untracked = [each for place, each in enumerate(arguments) if place in opted_out]
    return invoke(t, function, arguments, keywords, options)


def _matched(function: Function, arguments: list[Any], keywords: dict[str, Any]) -> dict[str, Any]:
    """Parameters that are left out stand for their default's tree."""
    names, signature = [param.arg for param in function.params], function.definition.args
    positional = [param.arg for param in (*signature.posonlyargs, *signature.args)]
    defaults: dict[str, Any] = dict(zip(reversed(positional), reversed(signature.defaults), strict=False))
    defaults |= {
        param.arg: each for param, each in zip(signature.kwonlyargs, signature.kw_defaults, strict=True) if each
    }
    given = defaults | dict(zip(names, arguments, strict=False)) | keywords
    if len(arguments) > len(names) or set(given) != set(names):
        count = len(arguments) + len(keywords)
        raise ParserTypeError(f"`{function.name}` takes ({', '.join(names)}), and is given {count} arguments")
    return given


def _bind(t: Translation, given: dict[str, Any]) -> dict[str, ParamDirection]:
    """Scalars come first, since the annotation of a tensor may name one."""
    directions = {}
    for param in sorted(t.frame.function.params, key=lambda param: isinstance(given[param.arg], Shaped)):
        value, declared = given[param.arg], expressions.declared(t, param.annotation)
        if isinstance(value, ast.expr):
            value = expressions.evaluate(t, value)
        t.frame.variables[param.arg] = typed.as_parameter(t, param.arg, value, declared)
        directions[param.arg] = declared.direction
    return directions


def _direction_hints(
    t: Translation, function: Function, values: dict[str, Any], directions: dict[str, ParamDirection]
) -> dict[tuple[int, bool], tuple[str, str]]:
    """For the accesses that a parameter's direction denies. The compiler corrects those of an InCore function."""
    if function.func_type not in (FunctionType.InCore, FunctionType.AIC, FunctionType.AIV):
        return {}
    claims: dict[int, set[ParamDirection]] = {}
    names = {}
    for name, direction in directions.items():
        if isinstance(values[name], Tensor):
            claims.setdefault(t.owner(values[name]), set()).add(direction)
            names[t.owner(values[name])] = f"`{name}`, which `{function.name}` declares"
    is_corrected = function.func_type == FunctionType.InCore or t.core.role
    hints = {}
    for owner, claim in claims.items():
        if claim == {ParamDirection.Out}:
            hints[owner, False] = ("misdeclared", f"reads {names[owner]} as pl.Out")
        elif claim == {ParamDirection.In} and is_corrected:
            hints[owner, True] = ("misdeclared", f"writes {names[owner]} as an input")
        elif claim == {ParamDirection.In}:
            hints[owner, True] = ("untracked", f"a task writes {names[owner]} as an input")
    return hints
