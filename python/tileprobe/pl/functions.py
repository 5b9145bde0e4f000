"""Functions and programs, as syntax trees with the names that they can see. Their bodies are never called."""

import ast
import collections
import dataclasses
import inspect
import sys
import types
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from tileprobe.base import frames
from tileprobe.pl.annotations import DynVar
from tileprobe.pl.enums import DataType, FunctionType
from tileprobe.pl.errors import ParserSyntaxError


@dataclasses.dataclass(eq=False, repr=False)
class Function:
    definition: ast.FunctionDef
    file: str
    names: Mapping[str, Any]
    func_type: FunctionType = FunctionType.Opaque
    attrs: dict[str, Any] = dataclasses.field(default_factory=dict)
    is_text: bool = False  # It comes from a text, and can reach nothing of Python but the dialect.
    foreign: str = ""  # What it is, if we cannot run it.
    program: "Program | None" = None

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def params(self) -> list[ast.arg]:
        given = self.definition.args
        return [param for param in (*given.posonlyargs, *given.args, *given.kwonlyargs) if param.arg != "self"]

    @property
    def return_types(self) -> list[ast.expr]:
        returns = self.definition.returns
        if isinstance(returns, ast.Subscript) and ast.unparse(returns.value).lower().endswith("tuple"):
            return returns.slice.elts if isinstance(returns.slice, ast.Tuple) else [returns.slice]
        return [] if returns is None or isinstance(returns, ast.Constant) else [returns]

    def location(self) -> frames.Location:
        line = self.definition.lineno
        return (self.file, line) if self.file.startswith("<") else frames.location(self.file, line)

    def as_python(self, *_: object, **__: object) -> str:
        return _preamble([self]) + ast.unparse(self.definition)

    __str__ = as_python

    def __repr__(self) -> str:
        return f"<pl function {self.name}>"


class Program:
    def __init__(self, functions: list[Function], name: str, *_: object) -> None:
        self.name = name
        self.functions = {function.name: dataclasses.replace(function, program=self) for function in functions}

    def get_function(self, name: str) -> Function | None:
        return self.functions.get(name)

    __getitem__ = get_function

    def entries(self) -> list[Function]:
        """The functions that no other calls, the likeliest entry last."""
        called = {method_name(node) for each in self.functions.values() for node in nodes_in(each.definition.body)}
        roots = [function for function in self.functions.values() if function.name not in called]
        ranks = {FunctionType.Orchestration: 2, FunctionType.Opaque: 1}
        return sorted(roots, key=lambda function: (ranks.get(function.func_type, 0), function.name == "main"))

    def entry(self) -> Function:
        if not (entries := self.entries()):
            raise ParserSyntaxError(f"the program {self.name} has no function to start from")
        return entries[-1]

    def as_python(self, *_: object, **__: object) -> str:
        marker = ast.Attribute(ast.Name("pl"), "program")
        members: list[ast.stmt] = [function.definition for function in self.functions.values()]
        return _preamble(self.functions.values()) + ast.unparse(ast.ClassDef(self.name, [], [], members, [marker]))

    __str__ = as_python


def _preamble(functions: Iterable[Function]) -> str:
    """The import, and the constants from outside that they name."""
    lines = ["import pypto.language as pl"]
    for function in functions:
        for name in (node.id for node in ast.walk(function.definition) if isinstance(node, ast.Name)):
            value = function.names.get(name)
            if isinstance(value, DynVar):
                lines.append(f"{name} = pl.dynamic({value.name!r})")
            elif isinstance(value, DataType):
                lines.append(f"{name} = pl.{value.name}")
            elif type(value) in (int, float, bool, str):
                lines.append(f"{name} = {ast.unparse(ast.Constant(value))}")
    return "\n".join(dict.fromkeys(lines)) + "\n\n"


def nodes_in(statements: Iterable[ast.AST]) -> list[ast.AST]:
    """All but those of annotations, which are most of a dump. Each statement is searched once."""
    found: list[ast.AST] = []
    for statement in statements:
        if (known := vars(statement).get("_nodes")) is None:
            skipped = getattr(statement, "annotation", None)
            known = vars(statement)["_nodes"] = []
            for child in ast.iter_child_nodes(statement):
                if child is not skipped:
                    known += nodes_in([child]) if isinstance(child, ast.stmt) else _descendants(child)
        found += [statement, *known]
    return found


def _descendants(root: ast.AST) -> list[ast.AST]:
    """As `ast.walk`, which takes several times as long, but without the `Load` or `Store` of a name."""
    found = [root]
    for node in found:
        if type(node) is ast.Name or type(node) is ast.Constant:
            continue
        for field in node._fields:
            child = getattr(node, field, None)
            if type(child) is list:
                found += [each for each in child if isinstance(each, ast.AST)]
            elif isinstance(child, ast.AST):
                found.append(child)
    return found


def method_name(node: ast.AST) -> str | None:
    """The NAME of `self.NAME`."""
    is_method = isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == "self"
    return node.attr if is_method and isinstance(node, ast.Attribute) else None


def described(options: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a `Function` that the options of `pl.function` give."""
    level = options.get("level")
    foreign = "a kernel in C++ (external_source)" if options.get("external_source") else ""
    if level is not None and level.name in ("HOST", "CLUSTER_0", "CLUSTER_1", "CLUSTER_2", "GLOBAL"):
        foreign = f"a function of several chips (pl.Level.{level.name})"
    kind = options.get("type", FunctionType.Opaque)
    return {"func_type": kind, "attrs": dict(options.get("attrs") or {}), "foreign": foreign}


def captured(function: Any, frame: types.FrameType, sees_changes: bool = False) -> tuple[ast.FunctionDef, str, Any]:
    """Its tree, its file and its names. `frame` decorates it, and has those that only its signature uses."""
    from tileprobe.pypto.capture.syntax import definition_of  # A dump needs none of that package.

    function = inspect.unwrap(function)
    definition = definition_of(function) if isinstance(function, types.FunctionType) else None
    if definition is None:
        raise ParserSyntaxError(f"the source of {function!r} cannot be found; give the text to pl.parse instead")
    near: dict[str, Any] = {}
    scope: types.FrameType | None = frame
    while scope is not None and scope.f_locals is not scope.f_globals:
        near = dict(scope.f_locals) | near
        scope = None if scope.f_code.co_flags & inspect.CO_OPTIMIZED else scope.f_back  # A class body looks further.
    cells = _Cells(dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)))
    names = collections.ChainMap[str, Any](cells, near, function.__globals__)
    if not sees_changes:
        used = {node.id for node in ast.walk(definition) if isinstance(node, ast.Name)}
        names = names.new_child({name: names[name] for name in used if name in names})
    return definition, function.__code__.co_filename, names


class _Cells(collections.UserDict[str, Any]):
    """A closure, as it is when it is read."""

    def __getitem__(self, name: str) -> Any:
        try:
            return self.data[name].cell_contents
        except ValueError:
            raise KeyError(name) from None

    def __contains__(self, name: object) -> bool:
        return name in self.data and self.data[name] != types.CellType()


def function(func: Callable[..., Any] | None = None, **options: Any) -> Any:
    frame = sys._getframe(1)

    def decorate(body: Callable[..., Any]) -> Function:
        return Function(*captured(body, frame), **described(options))

    return decorate(func) if func else decorate


def inline(func: Callable[..., Any]) -> Function:
    return Function(*captured(func, sys._getframe(1)), FunctionType.Inline)


def program(cls: type | None = None, **_: Any) -> Any:
    def decorate(members: type) -> Program:
        functions = [member for member in vars(members).values() if isinstance(member, Function)]
        if not functions:
            raise ParserSyntaxError(f"the class {members.__name__} has no method marked with pl.function")
        return Program(functions, members.__name__)

    return decorate(cls) if cls else decorate
