"""The compiler's dumps as graphs, for `tileprobe bisect`. They are parsed, and nothing of them is executed."""

import ast
import contextlib
import gc
import io
import os
import re
import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from tileprobe import _core
from tileprobe._unsupported import UnsupportedError
from tileprobe.pl import scalars, text
from tileprobe.pl.annotations import DynVar
from tileprobe.pl.enums import DataType, ParamDirection
from tileprobe.pl.errors import ParserError, ParserSyntaxError, ParserTypeError
from tileprobe.pl.functions import Function, nodes_in
from tileprobe.pl.translate import entry, printed
from tileprobe.pl.translate.placement import Placement
from tileprobe.pl.values import Declared, Scalar, Tensor

_Result = TypeVar("_Result")

Obstacle = tuple[str, int]  # Why a dump cannot be run, and the line.
Parameter = tuple[str, str, list[int], list[str], bool]  # Its name, type, shape, names of extents, and `is_scalar`.


class DumpReader:
    """Of one folder. Every stage has the entry that `signature` found."""

    def __init__(self) -> None:
        self._name = ""
        self._has_return = False
        self._declared: list[Declared] = []  # The parameters, and then the tensors that it returns of its own making.

    def signature(self, path: bytes, content: bytes) -> tuple[str, int, list[Parameter]] | Obstacle:
        """The name, the line and the parameters of the entry."""

        def find() -> tuple[str, int, list[Parameter]]:
            function = text.parse_program(content.decode("utf-8-sig"), os.fsdecode(path)).entry()
            declared = {printed.source_name(name): each for name, each in entry.signature(function).items()}
            declared |= {f"result{number}": each for number, each in enumerate(_made(function))}
            parameters = [_parameter(name, each, function) for name, each in declared.items()]
            self._name, self._declared = function.name, list(declared.values())
            self._has_return = bool(_returns(function))
            return function.name, function.definition.lineno, parameters

        return _attempt(find)

    def translate(
        self, path: bytes, content: bytes, given: Sequence[list[int] | int | float], is_absolute: bool, has_moves: bool
    ) -> "_core.ir.Graph | Obstacle":
        """`given` has a shape or a number for each parameter."""

        def run() -> "_core.ir.Graph":
            source, file = content.decode("utf-8-sig"), os.fsdecode(path)
            function = text.parse_program(source, file).functions.get(self._name)
            if function is None or (self._has_return and not _returns(function)):
                what = f"the `return` of `{self._name}`" if function else f"the function `{self._name}`"
                raise ParserSyntaxError(f"it ends without {what}, so it is truncated", (file, len(source.splitlines())))
            arguments: list[Any] = [
                entry.TensorType(each.dtype or DataType.FP32, tuple(value)) if isinstance(value, list) else value
                for each, value in zip(self._declared, given, strict=True)
            ]
            has_places = re.search(r"\.alloc\(|\.tpop_", source)
            return entry.translate(
                function,
                arguments,
                checks_capacity=False,
                has_absolute_addresses=is_absolute,
                is_dump=True,
                placement=(lambda: Placement(yields_copy=not has_moves)) if has_places else None,
            )

        return _attempt(run)


def _attempt(action: Callable[[], _Result]) -> _Result | Obstacle:
    was_collecting = gc.isenabled()
    gc.disable()  # It would search the syntax tree again and again, while all of that is in use.
    try:
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return action()
    except SyntaxError as error:
        return f"it is truncated or damaged: {error.msg}", error.lineno or 1
    except UnicodeDecodeError as error:
        return "it is not UTF-8 text", error.object.count(b"\n", 0, error.start) + 1
    except UnsupportedError as error:
        return error.sentence, error.where[1] if error.where else 1
    except ParserError as error:
        return error.message, error.where[1] if error.where else 1
    except (RecursionError, MemoryError):
        return "it is nested too deeply", 1
    except (ValueError, AttributeError, TypeError, _core.InputError) as error:
        return str(error), 1
    finally:
        if was_collecting:
            gc.enable()


def _returns(function: Function) -> list[ast.Return]:
    return [node for node in nodes_in(function.definition.body) if isinstance(node, ast.Return)]


def _made(function: Function) -> list[Declared]:
    """The tensors that it returns, beyond one for each parameter of their type that it may write."""
    declared = entry.signature(function)
    returned = {node.id for each in _returns(function) for node in ast.walk(each) if isinstance(node, ast.Name)} & set(
        declared
    )
    outputs = [
        (each.dtype, each.shape)
        for name, each in declared.items()
        if each.direction != ParamDirection.In or name in returned
    ]
    made = []
    for node in function.return_types if _returns(function) else ():
        each = entry.constant_of(node, function.names, function.file)
        if not isinstance(each, Declared) or each.kind is not Tensor:
            continue
        if (each.dtype, each.shape) in outputs:
            outputs.remove((each.dtype, each.shape))
        else:
            made.append(each)
    return made


def _parameter(name: str, declared: Declared, function: Function) -> Parameter:
    if declared.kind not in (Tensor, Scalar) or declared.dtype is None:
        raise ParserTypeError(f"`{name}` of `{function.name}` is neither a tensor nor a scalar", function.location())
    extents = declared.shape or []
    shape = [each if isinstance(each, int) else -1 for each in extents]
    names = [each.name if isinstance(each, DynVar) else "" for each in extents]
    return name, scalars.core_name(declared.dtype), shape, names, declared.kind is Scalar
