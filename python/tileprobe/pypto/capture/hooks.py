"""What a rewritten function calls."""

import builtins
import functools
import inspect
import sys
from collections.abc import Callable
from types import CellType, FunctionType
from typing import Any

from tileprobe.pypto.capture import recording, source, values, variables
from tileprobe.pypto.capture.branches import both, branch, choose, either, negated
from tileprobe.pypto.capture.carrying import iterate
from tileprobe.pypto.capture.variables import Mention
from tileprobe.pypto.error import WRONG_VALUE, rejected
from tileprobe.pypto.symbolic_scalar import SymbolicScalar
from tileprobe.pypto.tensor import Tensor

__all__ = ["assigned", "both", "branch", "callee", "choose", "either", "enter", "iterate", "negated"]

_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def twin_of(function: FunctionType, is_kernel: bool = False) -> FunctionType:
    return source.twin_of(function, sys.modules[__name__], is_kernel)


def callee(function: Any, passed: Mention) -> Any:
    """What to call in place of `function`. `passed` mentions the variables that are its arguments."""
    if function is builtins.min or function is builtins.max:
        return functools.partial(_extreme, function)
    if not isinstance(function, FunctionType) or recording.active() is None:
        return function
    own = function if _is_users(function) else getattr(function, "__wrapped__", None)
    if not (isinstance(own, FunctionType) and _is_users(own)) or own.__code__.co_flags & _SUSPENDS:
        return function
    return functools.partial(_call, twin_of(own), passed)


def enter(rebound: Mention) -> None:
    """A function begins. `rebound` mentions the parameters that it assigns to."""
    graph = recording.active()
    if graph and graph.calls and graph.calls[-1] is None:
        cells = variables.cells_of(rebound).values()
        graph.calls[-1] = [(cell, value) for cell in cells if isinstance(value := variables.get(cell), Tensor)]


def assigned(targets: Mention) -> None:
    """A statement has assigned to these variables."""
    graph = recording.active()
    if graph is None:
        return
    for name, cell in variables.cells_of(targets).items():
        value = variables.get(cell)
        if isinstance(value, Tensor):
            value.name = value.name or name
            _note_shadow(cell, value)
        elif isinstance(value, SymbolicScalar) and graph.new_ir and value.is_immediate():
            variables.put(cell, value.concrete())


def _call(function: FunctionType, passed: Mention, /, *arguments: object, **keywords: object) -> Any:
    """Under the new parser, a function that rebinds a tensor parameter rebinds its caller's variable too."""
    graph = recording.current()
    graph.calls.append(None)
    try:
        result = function(*arguments, **keywords)
    finally:
        parameters = graph.calls.pop()
    for parameter, old in parameters if parameters and graph.new_ir else ():
        new = variables.get(parameter)
        cell = next((cell for cell in variables.cells_of(passed).values() if variables.get(cell) is old), None)
        if cell is not None and isinstance(new, Tensor) and new is not old:
            variables.put(cell, new)
            graph.block.undo.append((cell, old, new))
    return result


def _note_shadow(cell: CellType, new: Tensor) -> None:
    """If the variable was given a parameter of the kernel, records that it no longer reaches that memory."""
    graph = recording.current()
    for depth, parameters in enumerate(graph.calls):
        old = next((tensor for own, tensor in parameters or () if own is cell), None)
        if old is None or old.binding is None or old.binding.position is None:
            continue
        if depth == 0 and not graph.new_ir:
            advice = f"write `{old.name}[:] = ...` instead"
            raise rejected(WRONG_VALUE, f"Input tensor '{old.name}' cannot be reassigned: {advice}")
        # An alias may well be of the parameter itself.
        if new.binding and not (new.binding.is_memory and new.binding.position in (None, old.binding.position)):
            graph.add("bind", [values.binding_of(new).value], {"shadows": old.binding.position})


def _extreme(builtin: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """The built-in `min` or `max`, which here take run-time scalars too."""
    items = arguments[0] if len(arguments) == 1 and isinstance(arguments[0], list | tuple) else arguments
    if keywords or not any(isinstance(item, SymbolicScalar) for item in items):
        return builtin(*arguments, **keywords)
    return functools.reduce(getattr(SymbolicScalar, builtin.__name__), map(SymbolicScalar, items))


def _is_users(function: FunctionType) -> bool:
    return recording.is_kernel_code(function.__code__, function.__globals__)
