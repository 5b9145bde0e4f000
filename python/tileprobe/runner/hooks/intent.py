"""Reads from the test's source whether it wants a comparison to fail, as in `assert not torch.equal(x, y)`."""

import ast
import enum
import functools
from types import FrameType
from typing import NamedTuple

from tileprobe.base import frames

_PASS_THROUGH = {"all", "any", "bool", "item"}
_NEGATE = {"logical_not", "invert"}
_EXPECT_ERROR = {"raises", "assert_raises", "assertRaises", "assertRaisesRegex"}
_GIVE_UP = {"fail", "exit"}


class _Fate(enum.IntEnum):
    UNKNOWN = enum.auto()
    RETURNED = enum.auto()
    DEMANDED = enum.auto()  # The test fails unless it is true.


class _Use(NamedTuple):
    fate: _Fate
    negated: bool


def wants_difference(caller: FrameType, function: str, raised: bool) -> bool:
    stack = frames.on_stack(caller)
    if raised:
        return any(_expects_error(frame.f_code.co_filename, frame.f_lineno) for frame in stack)
    negated = False
    for frame in stack:
        use = _use_of_call(frame.f_code.co_filename, frame.f_lineno, function)
        negated ^= use.negated
        if use.fate is not _Fate.RETURNED:
            return negated and use.fate is _Fate.DEMANDED
        function = frame.f_code.co_name  # A helper hands the answer to its own caller.
    return False


@functools.cache
def _parents(file: str) -> dict[ast.AST, ast.AST]:
    try:
        with open(file, "rb") as source:
            tree = ast.parse(source.read())
    except (OSError, SyntaxError, ValueError, RecursionError):
        return {}
    return {child: parent for parent in ast.walk(tree) for child in ast.iter_child_nodes(parent)}


def _covers(node: ast.stmt | ast.expr, line: int) -> bool:
    return node.lineno <= line <= (node.end_lineno or node.lineno)


def _callee(node: ast.AST) -> str:
    function = node.func if isinstance(node, ast.Call) else None
    return function.id if isinstance(function, ast.Name) else getattr(function, "attr", "")


def _gives_up(block: list[ast.stmt]) -> bool:
    """Whether the block ends by failing the test."""
    last = block[-1] if block else None
    if isinstance(last, ast.Assert):
        return isinstance(last.test, ast.Constant) and not last.test.value
    if isinstance(last, ast.Expr) and isinstance(call := last.value, ast.Call) and _callee(call) in _GIVE_UP:
        return _callee(call) == "fail" or any(isinstance(code, ast.Constant) and code.value for code in call.args)
    return isinstance(last, ast.Raise) and _callee(last.exc or last) != "SystemExit"


@functools.cache
def _expects_error(file: str, line: int) -> bool:
    for node in _parents(file):
        if isinstance(node, ast.Call) and _callee(node) in _EXPECT_ERROR and _covers(node, line):
            return True
        if isinstance(node, ast.With | ast.Try) and any(_covers(statement, line) for statement in node.body):
            if isinstance(node, ast.Try) and node.handlers and (_gives_up(node.orelse) or _gives_up(node.body)):
                return True
            if isinstance(node, ast.With) and any(_callee(item.context_expr) in _EXPECT_ERROR for item in node.items):
                return True
    return False


@functools.cache
def _use_of_call(file: str, line: int, function: str) -> _Use:
    """Of several calls on the line, one that is demanded to be false decides: the others are caught if they fail."""
    parents = _parents(file)
    calls = [node for node in parents if isinstance(node, ast.Call) and _covers(node, line)]
    named = [call for call in calls if _callee(call) == function]
    uses = [_follow(call, parents) for call in named or calls]
    return max(uses, key=lambda use: (use.fate, use.negated), default=_Use(_Fate.UNKNOWN, False))


def _follow(node: ast.AST, parents: dict[ast.AST, ast.AST]) -> _Use:
    """Walks from a call out to what uses its answer."""
    negated = False
    while True:
        parent = parents[node]
        if isinstance(parent, ast.Return):
            return _Use(_Fate.RETURNED, negated)
        if (isinstance(parent, ast.Assert) and node is parent.test) or _callee(parent) == "assertTrue":
            return _Use(_Fate.DEMANDED, negated)
        if (isinstance(parent, ast.If) and _gives_up(parent.body)) or _callee(parent) == "assertFalse":
            return _Use(_Fate.DEMANDED, not negated)
        flips = _flips(parent)
        if flips is None:
            return _Use(_Fate.UNKNOWN, False)
        negated ^= flips
        node = parent


def _flips(node: ast.AST) -> bool | None:
    """Whether this step turns a truth value around; None if it makes something else of it."""
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.Not | ast.Invert) or None
    if isinstance(node, ast.Compare) and isinstance(other := node.comparators[0], ast.Constant):
        if isinstance(other.value, bool):
            return isinstance(node.ops[0], ast.Eq | ast.Is) != other.value
        return None
    if isinstance(node, ast.BoolOp) or getattr(node, "attr", _callee(node)) in _PASS_THROUGH:
        return False
    return _callee(node) in _NEGATE or None
