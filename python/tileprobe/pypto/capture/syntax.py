"""Finds a function's source, and in it what the vendor's parsers refuse."""

import ast
import functools
import linecache
from types import FunctionType

from tileprobe.base import frames
from tileprobe.pypto.capture.liveness import own_nodes
from tileprobe.pypto.error import NOT_IMPLEMENTED, WRONG_VALUE, rejected

_FOREIGN: dict[type, str] = {
    ast.With: "`with`",
    ast.Try: "`try`",
    ast.Import: "`import`",
    ast.ImportFrom: "`import`",
    ast.ClassDef: "`class`",
}
_FOREIGN_TO_NEW = _FOREIGN | {ast.GeneratorExp: "a generator expression"}
_FOREIGN_TO_OLD = _FOREIGN | {ast.Break: "`break`", ast.Continue: "`continue`"}


def definition_of(function: FunctionType) -> ast.FunctionDef | None:
    """None for a lambda, and where there is no source."""
    code = function.__code__
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    return _definitions(text or _bytes_in(code.co_filename)).get((code.co_name, code.co_firstlineno))


def foreign_syntax(function: ast.FunctionDef, new_ir: bool = True) -> tuple[str, int] | None:
    """The first thing that the parser does not read, and its line."""
    if function.args.vararg or function.args.kwarg:
        return "a parameter with `*` or `**`", function.lineno
    foreign = _FOREIGN_TO_NEW if new_ir else _FOREIGN_TO_OLD
    for node in own_nodes(function.body, ()):
        if type(node) in foreign:
            return foreign[type(node)], getattr(node, "lineno", 0)
        if isinstance(node, ast.For | ast.While) and node.orelse:
            return "`else` after a loop", node.lineno
    return None


def check_syntax(kernel: FunctionType, new_ir: bool) -> None:
    definition, file = definition_of(kernel), kernel.__code__.co_filename
    if definition is None:
        return
    if found := foreign_syntax(definition, new_ir):
        what, line = found
        raise rejected(NOT_IMPLEMENTED, f"{what} is not supported in a kernel", where=frames.location(file, line))
    for node in own_nodes(definition.body):
        if isinstance(node, ast.Return):
            message = "a kernel cannot `return`: write its results into its parameters, as in `out[:] = ...`"
            raise rejected(WRONG_VALUE, message, where=frames.location(file, node.lineno))


def _bytes_in(file: str) -> bytes:
    """linecache gives up on a comment in GBK, which Python's compiler passes over."""
    try:
        with open(file, "rb") as source:
            return source.read()
    except OSError:
        return b""


@functools.lru_cache(maxsize=16)
def _definitions(text: str | bytes) -> dict[tuple[str, int], ast.FunctionDef]:
    """By name and first line, which is that of the first decorator."""
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):  # The file has changed since it was imported.
        return {}
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    return {
        (node.name, node.decorator_list[0].lineno if node.decorator_list else node.lineno): node for node in functions
    }
