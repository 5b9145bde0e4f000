"""Finds the expressions from which a name of the test gets its value."""

import ast
import io
import tokenize
from collections.abc import Iterable, Iterator
from typing import NamedTuple

EACH = None
Path = tuple[int | None, ...]  # Into a value: a member's index, or EACH.

_Function = ast.FunctionDef | ast.AsyncFunctionDef


class Origin(NamedTuple):
    file: str
    node: ast.expr
    path: Path  # From the expression's value to the name's: (EACH, 1) for `cols` in `for rows, cols in SHAPES`.


class Sources:
    """The test's Python files. One that cannot be read or parsed is left out."""

    def __init__(self, files: Iterable[str], edits: dict[str, str] | None = None) -> None:
        self.texts: dict[str, str] = {}
        self.encodings: dict[str, str] = {}
        self.trees: dict[str, ast.Module] = {}
        for file in files:
            try:
                with open(file, "rb") as source:
                    data = (edits or {}).get(file, "").encode(errors="surrogateescape") or source.read()
                # Python's compiler passes over a comment in GBK, and tokenize does not.
                encoding, _ = tokenize.detect_encoding(io.BytesIO(data.decode(errors="replace").encode()).readline)
                self.trees[file] = ast.parse(data)
                self.texts[file], self.encodings[file] = data.decode(encoding, "surrogateescape"), encoding
            except (OSError, SyntaxError, ValueError, RecursionError):
                continue
        self.nodes = [(file, node) for file, tree in self.trees.items() for node in ast.walk(tree)]
        self.parameters = {node.arg for _, node in self.nodes if isinstance(node, ast.arg)}
        self._calls: dict[str, list[tuple[str, ast.Call]]] = {}
        for file, node in self.nodes:
            if isinstance(node, ast.Call):
                self._calls.setdefault(last_name(node.func), []).append((file, node))
        self.origins: dict[str, list[Origin]] = {}
        for file, node in self.nodes:
            for name, origin in self._bindings(file, node):
                self.origins.setdefault(name, []).append(origin)

    def _bindings(self, file: str, node: ast.AST) -> Iterator[tuple[str, Origin]]:
        if isinstance(node, ast.Assign):
            for target in node.targets:
                yield from _unpacked(target, Origin(file, node.value, ()))
        elif isinstance(node, ast.AnnAssign | ast.NamedExpr) and node.value:
            yield from _unpacked(node.target, Origin(file, node.value, ()))
        elif isinstance(node, ast.For | ast.comprehension):
            yield from _unpacked(node.target, Origin(file, node.iter, (EACH,)))
        elif isinstance(node, _Function):
            yield from _defaults(file, node)
            yield from self._passed(node)
        elif isinstance(node, ast.Call) and node.args and last_name(node.func) == "parametrize":
            yield from _parametrized(file, node)
        elif isinstance(node, ast.Call) and node.args and last_name(node.func) == "add_argument":
            for default in (keyword.value for keyword in node.keywords if keyword.arg == "default"):
                yield str(getattr(node.args[-1], "value", "")).lstrip("-").replace("-", "_"), Origin(file, default, ())

    def _passed(self, function: _Function) -> Iterator[tuple[str, Origin]]:
        names = [each.arg for each in (*function.args.posonlyargs, *function.args.args) if each.arg != "self"]
        for file, call in self._calls.get(function.name, []):
            for position, (name, value) in enumerate(zip(names, call.args, strict=False)):
                if isinstance(value, ast.Starred):
                    if value is call.args[-1]:
                        yield from ((each, Origin(file, value.value, (i,))) for i, each in enumerate(names[position:]))
                    break
                yield name, Origin(file, value, ())
            yield from ((keyword.arg, Origin(file, keyword.value, ())) for keyword in call.keywords if keyword.arg)
        for mark in (mark for mark in function.decorator_list if isinstance(mark, ast.Call)):
            for params in (keyword.value for keyword in mark.keywords if keyword.arg == "params"):
                yield function.name, Origin(self._file_of(function), params, (EACH,))  # A pytest fixture.

    def _file_of(self, wanted: ast.AST) -> str:
        return next(file for file, node in self.nodes if node is wanted)


def last_name(node: ast.AST) -> str:
    """`randn` for both `randn` and `torch.randn`."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def narrowed(origin: Origin) -> Iterator[Origin]:
    """Follows the path as far as the value is written out."""
    file, node, path = origin
    members = node.elts if isinstance(node, ast.Tuple | ast.List | ast.Set) else None
    if isinstance(node, ast.Call) and last_name(node.func) == "param" and node.args:  # pytest.param(...)
        if len(node.args) == 1:
            yield from narrowed(Origin(file, node.args[0], path))
            return
        members = node.args
    if not path or members is None or any(isinstance(member, ast.Starred) for member in members):
        yield origin
        return
    for index, member in enumerate(members):
        if path[0] in (EACH, index):
            yield from narrowed(Origin(file, member, path[1:]))


def _unpacked(target: ast.expr, origin: Origin) -> Iterator[tuple[str, Origin]]:
    if name := last_name(target):
        yield name, origin
    elif isinstance(target, ast.Tuple | ast.List):
        for index, member in enumerate(target.elts):
            if isinstance(member, ast.Starred):
                return
            yield from _unpacked(member, origin._replace(path=(*origin.path, index)))


def _defaults(file: str, function: _Function) -> Iterator[tuple[str, Origin]]:
    given = function.args
    positional = zip(reversed([*given.posonlyargs, *given.args]), reversed(given.defaults), strict=False)
    for parameter, default in [*positional, *zip(given.kwonlyargs, given.kw_defaults, strict=True)]:
        if default:
            yield parameter.arg, Origin(file, default, ())


def _parametrized(file: str, mark: ast.Call) -> Iterator[tuple[str, Origin]]:
    try:
        given = ast.literal_eval(mark.args[0])
        names = given.replace(",", " ").split() if isinstance(given, str) else list(map(str, given))
    except (ValueError, TypeError):
        return
    is_bare = isinstance(given, str) and len(names) == 1
    for values in [*mark.args[1:2], *(keyword.value for keyword in mark.keywords if keyword.arg == "argvalues")]:
        for index, name in enumerate(names):
            yield name, Origin(file, values, (EACH,) if is_bare else (EACH, index))
