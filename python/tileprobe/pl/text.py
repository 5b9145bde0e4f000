"""Programs from text: `pl.parse`, and the compiler's dumps. The text is parsed, and nothing of it is executed."""

import ast
import os
from typing import Any

from tileprobe.pl import language
from tileprobe.pl.enums import FunctionType
from tileprobe.pl.errors import ParserSyntaxError
from tileprobe.pl.functions import Function, Program, described
from tileprobe.pl.translate.entry import constant_of


def parse(code: str, filename: str = "<string>", source_map: object = None) -> Function | Program:
    """The one function or program in the text. Beside it may stand imports and assignments of constants."""
    names: dict[str, Any] = {"pl": language}
    found: list[Function | Program] = []
    for statement in ast.parse(code, filename).body:
        match statement:
            case ast.Import(aliases):
                names |= {
                    alias.asname: language for alias in aliases if alias.name == "pypto.language" and alias.asname
                }
            case ast.ImportFrom() | ast.Expr(ast.Constant()):
                pass
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), value=ast.expr() as value):
                names[name] = constant_of(value, names, filename)
            case ast.FunctionDef() if function := _function(statement, names, filename):
                names[function.name] = function
                found += [function] * (_decorator(statement, "function") is not None)
            case ast.ClassDef() if _decorator(statement, "program"):
                methods = (_function(each, names, filename) for each in statement.body if type(each) is ast.FunctionDef)
                found.append(Program(list(filter(None, methods)), statement.name))
            case _:
                message = "only imports, constants, and what pl.function or pl.program marks may stand here"
                raise ParserSyntaxError(message, (filename, statement.lineno))
    found = [item for item in found if isinstance(item, Program)] or found
    if len(found) != 1:
        what = ", ".join(item.name for item in found) or "none"
        raise ValueError(f"{filename} must hold one @pl.function or one @pl.program, and holds {what}")
    return found[0]


def loads(filepath: str | os.PathLike[str]) -> Function | Program:
    with open(filepath, encoding="utf-8-sig") as file:
        return parse(file.read(), os.path.abspath(filepath))


def parse_program(code: str, filename: str = "<string>") -> Program:
    return _as_program(parse(code, filename))


def loads_program(filepath: str | os.PathLike[str]) -> Program:
    return _as_program(loads(filepath))


def _as_program(parsed: Function | Program) -> Program:
    if not isinstance(parsed, Program):
        raise ValueError(f"a @pl.program is expected, and the text holds only the function {parsed.name}")
    return parsed


def _decorator(definition: ast.FunctionDef | ast.ClassDef, name: str) -> ast.expr | None:
    for decorator in definition.decorator_list:
        if getattr(decorator.func if isinstance(decorator, ast.Call) else decorator, "attr", None) == name:
            return decorator
    return None


def _function(definition: ast.FunctionDef, names: dict[str, Any], file: str) -> Function | None:
    if _decorator(definition, "inline"):
        return Function(definition, file, names, FunctionType.Inline, is_text=True)
    if (decorator := _decorator(definition, "function")) is None:
        return None
    options = {each.arg: constant_of(each.value, names, file) for each in getattr(decorator, "keywords", ())}
    return Function(definition, file, names, is_text=True, **described(options))
