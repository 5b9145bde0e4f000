"""Which variables of a function may still be read, at each `if` and `for`. It errs towards "may"."""

import ast
from collections.abc import Iterable, Iterator

Names = frozenset[str]

SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_NONE: Names = frozenset()


class Liveness:
    """`at_exit` is what the function's caller may read."""

    def __init__(self, function: ast.FunctionDef, at_exit: Iterable[str]) -> None:
        self.after: dict[ast.stmt, Names] = {}
        self.read_first: dict[ast.stmt, Names] = {}  # What a loop's body may read before it assigns it.
        inner = [node for node in own_nodes(function.body) if isinstance(node, SCOPES)]
        self._always = frozenset(at_exit).union(*(_reads(scope) - _parameters(scope) for scope in inner))
        self._before_all(function.body, self._always, _NONE)

    def _before_all(self, body: list[ast.stmt], live: Names, at_jump: Names) -> Names:
        for statement in reversed(body):
            self.after[statement] = live | self._always
            live = self._before(statement, live, at_jump)
        return live

    def _before(self, node: ast.stmt, live: Names, at_jump: Names) -> Names:
        match node:
            case ast.If(test, body, orelse):
                return _reads(test) | self._before_all(body, live, at_jump) | self._before_all(orelse, live, at_jump)
            case ast.For(target, iterable, body, orelse):
                return _reads(iterable) | self._before_loop(node, body, orelse, live | at_jump, assigned([target]))
            case ast.While(test, body, orelse):
                return self._before_loop(node, body, orelse, live | at_jump | _reads(test), ())
            case ast.Break() | ast.Continue():
                return at_jump
            case ast.Assign() | ast.AnnAssign(value=ast.expr()):
                return live.difference(assigned([node])) | _reads(node)
        live |= _reads(node) | at_jump if hasattr(node, "body") or hasattr(node, "cases") else _reads(node)
        self.after |= {inner: live | self._always for inner in own_nodes([node]) if isinstance(inner, ast.stmt)}
        return live

    def _before_loop(
        self, loop: ast.stmt, body: list[ast.stmt], orelse: list[ast.stmt], live: Names, targets: Iterable[str]
    ) -> Names:
        if loop not in self.read_first:
            self.read_first[loop] = self._before_all(body, _NONE, _NONE).difference(targets)
        head = live | self.read_first[loop] | self._before_all(orelse, live, live)
        self._before_all(body, head, head if jump_in(body) else _NONE)
        return head


def own_nodes(roots: Iterable[ast.AST], skipped: tuple[type, ...] = SCOPES) -> Iterator[ast.AST]:
    """In the order of the text, without the insides of inner functions."""
    for node in roots:
        yield node
        if not isinstance(node, skipped):
            yield from own_nodes(ast.iter_child_nodes(node), skipped)


def assigned(roots: Iterable[ast.AST]) -> dict[str, int]:
    """Each variable that is assigned, and the first line that does so."""
    lines: dict[str, int] = {}
    for node in own_nodes(roots, SCOPES + _COMPREHENSIONS):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            lines.setdefault(node.id, node.lineno)
        elif isinstance(node, ast.FunctionDef):
            lines.setdefault(node.name, node.lineno)
    return lines


def jump_in(body: list[ast.stmt]) -> str | None:
    """The keyword of a statement that leaves these statements."""
    if any(isinstance(node, ast.Return) for node in own_nodes(body)):
        return "return"
    inside = own_nodes(body, (*SCOPES, ast.For, ast.While))
    return next((type(node).__name__.lower() for node in inside if isinstance(node, ast.Break | ast.Continue)), None)


def _reads(root: ast.AST) -> Names:
    names = set()
    for node in ast.walk(root):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            names.add(node.target.id)
    return frozenset(names)


def _parameters(scope: ast.AST) -> Names:
    arguments = getattr(scope, "args", None)
    return frozenset(node.arg for node in ast.walk(arguments) if isinstance(node, ast.arg)) if arguments else _NONE
