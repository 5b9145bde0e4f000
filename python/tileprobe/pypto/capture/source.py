"""Makes a function's rewritten twin, which shares its globals and closure."""

import __future__

import ast
from types import CellType, CodeType, FunctionType

from tileprobe.pypto.capture.rewrite import HOOKS, rewritten
from tileprobe.pypto.capture.syntax import definition_of

_twins: dict[tuple[CodeType, str, bool], CodeType | None] = {}


def twin_of(function: FunctionType, hooks: object, is_kernel: bool = False) -> FunctionType:
    """The function itself if it cannot be rewritten, or already is."""
    original = function.__code__
    if HOOKS in original.co_freevars:
        return function
    key = (original, original.co_filename, is_kernel)
    if key not in _twins:
        definition = definition_of(function)
        _twins[key] = (
            _compiled(rewritten(definition, original.co_filename, is_kernel), original) if definition else None
        )
    code = _twins[key]
    if code is None:
        return function
    cells = dict(zip(original.co_freevars, function.__closure__ or (), strict=True)) | {HOOKS: CellType(hooks)}
    closure = tuple(cells[name] for name in code.co_freevars)
    twin = FunctionType(code, function.__globals__, function.__name__, function.__defaults__, closure)
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


def _compiled(definition: ast.FunctionDef, original: CodeType) -> CodeType:
    """Compiles it inside a function that has its free variables. That one is never run."""
    definition.decorator_list = []
    free = [*original.co_freevars, HOOKS]
    own_name = "pass" if definition.name in free else f"global {definition.name}"
    module = ast.parse(f"def enclosing({', '.join(free)}): {own_name}")
    next(node for node in module.body if isinstance(node, ast.FunctionDef)).body.append(definition)
    flags = original.co_flags & __future__.annotations.compiler_flag
    code = compile(module, original.co_filename, "exec", flags, dont_inherit=True)
    return _inner(_inner(code, "enclosing"), definition.name)


def _inner(code: CodeType, name: str) -> CodeType:
    return next(item for item in code.co_consts if isinstance(item, CodeType) and item.co_name == name)
