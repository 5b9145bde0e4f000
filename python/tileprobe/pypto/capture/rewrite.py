"""Rewrites a function so that CPython, in running it, builds the graph. Every line keeps its number.

    if i < n:            arms = hooks.branch(i < n, place, lambda: (y,), ("y",))
        y = f(x)         if arms.then():
    else:           =>       y = hooks.callee(f, lambda: (x,))(x); hooks.assigned(lambda: (y,))
        ...              if arms.otherwise(): ...
                         arms.join()

The lambdas are never called: their closures let the hooks read and set those variables.
"""

import ast
import copy
from collections.abc import Iterable
from typing import Any

from tileprobe.pypto.capture.liveness import Liveness, assigned, jump_in
from tileprobe.pypto.capture.syntax import foreign_syntax

HOOKS = "__tileprobe__"


def rewritten(function: ast.FunctionDef, file: str, is_kernel: bool) -> ast.FunctionDef:
    return _Rewriter(copy.deepcopy(function), file, is_kernel).result()


class _Rewriter(ast.NodeTransformer):
    def __init__(self, function: ast.FunctionDef, file: str, is_kernel: bool) -> None:
        self._function, self._file, self._is_kernel = function, file, is_kernel
        arguments = function.args
        changed = assigned(function.body)
        self._rebound = [
            p.arg for p in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs) if p.arg in changed
        ]
        self._hands_back = not (is_kernel or foreign_syntax(function))
        self._live = Liveness(function, self._rebound if self._hands_back else ())

    def result(self) -> ast.FunctionDef:
        function = self._function
        body = self._statements(function.body)
        # Even a function that needs no hook mentions them, which marks it as rewritten.
        watched = self._rebound if self._is_kernel or self._hands_back else []
        function.body = [ast.copy_location(ast.Expr(_hook("enter", _mention(watched))), body[0]), *body]
        return ast.fix_missing_locations(function)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        return _Rewriter(node, self._file, is_kernel=False).result()

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        return node

    def visit_If(self, node: ast.If) -> list[ast.stmt]:
        names = assigned(node.body + node.orelse)
        mention = None if jump_in(node.body + node.orelse) else _mention(names)
        live = tuple(name for name in names if name in self._live.after[node])
        arms = f"__arms_{node.lineno}_{node.col_offset}__"
        start = _hook("branch", self.visit(node.test), self._place(node), mention, live)
        statements: list[ast.stmt] = [
            ast.Assign([ast.Name(arms, ast.Store())], start),
            ast.If(_method(arms, "then"), self._statements(node.body), []),
            ast.If(_method(arms, "otherwise"), self._statements(node.orelse) or [ast.Pass()], []),
            ast.Expr(_method(arms, "join")),
        ]
        return [_on_first_line(statement, node) for statement in statements]

    def visit_For(self, node: ast.For) -> ast.AST:
        indices = assigned([node.target])
        lines = {name: line for name, line in assigned(node.body).items() if name not in indices}
        later = self._live.after[node]
        first = self._live.read_first.get(node, later)
        facts = lines, tuple(n for n in lines if n in first), tuple(n for n in lines if n in later), jump_in(node.body)
        self.generic_visit(node)
        node.iter = _on_first_line(_hook("iterate", node.iter, _mention(lines), self._place(node), *facts), node)
        return node

    def visit_Assign(self, node: ast.Assign | ast.AugAssign | ast.AnnAssign) -> list[ast.stmt]:
        names = assigned([node]) if node.value else {}
        self.generic_visit(node)
        return [node, _on_first_line(ast.Expr(_hook("assigned", _mention(names))), node)] if names else [node]

    visit_AugAssign = visit_AnnAssign = visit_Assign

    def visit_Call(self, node: ast.Call) -> ast.AST:
        passed = [*node.args, *(keyword.value for keyword in node.keywords)]
        names = [argument.id for argument in passed if isinstance(argument, ast.Name)]
        self.generic_visit(node)
        node.func = _on_first_line(_hook("callee", node.func, _mention(names)), node)
        return node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        return ast.copy_location(_hook("negated", node.operand), node) if isinstance(node.op, ast.Not) else node

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        self.generic_visit(node)
        if not _can_wait(node):
            return node
        chosen = _hook("choose", node.test, self._place(node), _delayed(node.body), _delayed(node.orelse))
        return ast.copy_location(chosen, node)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        self.generic_visit(node)
        return (
            self._chain("both" if isinstance(node.op, ast.And) else "either", node.values) if _can_wait(node) else node
        )

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if len(node.ops) == 1 or not _can_wait(node):
            return node
        links = zip([node.left, *node.comparators], node.ops, node.comparators, strict=False)
        return self._chain("both", [ast.copy_location(ast.Compare(a, [op], [b]), a) for a, op, b in links])

    def _chain(self, hook: str, operands: list[ast.expr]) -> ast.expr:
        first, *rest = operands
        if not rest:
            return first
        return ast.copy_location(_hook(hook, first, self._place(rest[0]), _delayed(self._chain(hook, rest))), first)

    def _statements(self, body: list[ast.stmt]) -> list[ast.stmt]:
        holder = ast.Module(body, [])
        self.generic_visit(holder)
        return holder.body

    def _place(self, node: ast.stmt | ast.expr) -> tuple[str, int, int]:
        return self._file, node.lineno, node.col_offset


def _hook(name: str, *arguments: object) -> ast.Call:
    return _method(HOOKS, name, *arguments)


def _method(owner: str, name: str, *arguments: object) -> ast.Call:
    return ast.Call(ast.Attribute(ast.Name(owner, ast.Load()), name, ast.Load()), list(map(_literal, arguments)), [])


def _literal(value: Any) -> ast.expr:
    if isinstance(value, dict):
        return ast.Dict(list(map(_literal, value)), list(map(_literal, value.values())))
    return value if isinstance(value, ast.expr) else ast.Constant(value)


def _delayed(value: ast.expr) -> ast.Lambda:
    return ast.Lambda(ast.arguments([], [], None, [], [], None, []), value)


def _mention(names: Iterable[str]) -> ast.Lambda:
    return _delayed(ast.Tuple([ast.Name(name, ast.Load()) for name in names], ast.Load()))


def _can_wait(node: ast.expr) -> bool:
    """Whether it means the same inside a lambda."""
    return not any(isinstance(inner, ast.NamedExpr | ast.Yield | ast.YieldFrom) for inner in ast.walk(node))


def _on_first_line(new: Any, old: ast.stmt | ast.expr) -> Any:
    """CPython gives a method call the last line of its node, which for a compound statement is far away."""
    new.lineno = new.end_lineno = old.lineno
    new.col_offset = new.end_col_offset = old.col_offset
    return new
