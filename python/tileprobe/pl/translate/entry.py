"""Translates an entry function, for arguments of known types."""

import ast
import contextlib
import importlib
import threading
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tileprobe import _core
from tileprobe._unsupported import UnsupportedError, unsupported_at
from tileprobe.pl import memory, scalars
from tileprobe.pl.annotations import DynVar
from tileprobe.pl.enums import DataType, ParamDirection
from tileprobe.pl.errors import InvalidOperationError, ParserError, ParserTypeError, PartialCodegenError
from tileprobe.pl.functions import Function
from tileprobe.pl.translate import calls, expressions, open_graphs, printed, scopes, typed
from tileprobe.pl.translate.placement import Placement
from tileprobe.pl.translate.state import Frame, StartOver, Translation
from tileprobe.pl.values import Declared, Tensor

# These register what they define.
for _module in ("ops", "translate.exchange", "translate.intrinsics"):
    importlib.import_module(f"tileprobe.pl.{_module}")


_one_at_a_time = threading.RLock()  # Upstream's harness may compile on several threads.


class TensorType(NamedTuple):
    dtype: DataType
    shape: tuple[int, ...]


Argument = TensorType | open_graphs.Open | int | float


def translate(
    function: Function,
    arguments: Sequence[Argument],
    is_950: bool = False,
    *,
    lists_arguments: bool = False,
    marks_results: bool = False,
    checks_capacity: bool = True,
    has_absolute_addresses: bool = True,
    is_dump: bool = False,
    placement: Callable[[], Placement] | None = None,
) -> "_core.ir.Graph":
    """The graph's parameters are the tensors among the arguments. Numbers are built in.

    Tensors beyond the function's parameters receive what it returns of its own making. Until a dump has absolute
    addresses, a `MemRef`'s offset counts from its `Ptr`, and each of those gets memory of its own.
    """
    lessons: set[Hashable] = set()
    while True:
        with contextlib.suppress(StartOver), _translating(function, is_950, lessons) as t:
            t.lists_arguments, t.marks_results = lists_arguments, marks_results
            t.checks_capacity, t.has_absolute_addresses = checks_capacity, has_absolute_addresses
            t.is_dump, t.placement = is_dump, placement() if placement else None
            return _translate(t, function, arguments)


def signature(function: Function) -> dict[str, Declared]:
    """What the annotations of its parameters say. An extent that a launch fixes is a `DynVar`."""
    with _translating(function) as t:
        t.frame.variables = {param.arg: DynVar("") for param in function.params}
        return {param.arg: expressions.declared(t, param.annotation) for param in function.params}


def constant_of(node: ast.expr, names: Mapping[str, Any], file: str, is_text: bool = True) -> Any:
    """The value of an expression outside any kernel."""
    holder = ast.FunctionDef("constant", ast.arguments([], [], None, [], [], None, []), [], [], lineno=node.lineno)
    with _translating(Function(holder, file, names, is_text=is_text)) as t:
        return expressions.evaluate(t, node)


@contextlib.contextmanager
def _translating(
    function: Function, is_950: bool = False, lessons: set[Hashable] | None = None
) -> Iterator[Translation]:
    """Gives each error the line at which the translation stood."""
    with _one_at_a_time, Translation(function.name, is_950, set() if lessons is None else lessons) as t:
        t.frames, t.lines = [Frame(function)], [function.location()]
        try:
            yield t
        except UnsupportedError:
            raise
        except (ParserError, TypeError, ValueError, LookupError, ArithmeticError, AttributeError) as cause:
            error = cause if isinstance(cause, ParserError) else InvalidOperationError(str(cause))
            if error.where is None:
                error.where = t.where()
                if isinstance(error, InvalidOperationError) and t.call and t.call != "assignment":
                    error.message = f"pl.{t.call}: {error.message}"
            raise error from (None if error is cause else cause)
        except RecursionError:
            raise ParserError("the kernel is nested too deeply", t.where()) from None


def _translate(t: Translation, function: Function, arguments: Sequence[Argument]) -> "_core.ir.Graph":
    declared = signature(function)
    names = [*declared, *(f"result{number}" for number in range(len(arguments) - len(declared)))]
    values: list[Any] = []
    for name, argument in zip(names, arguments, strict=False):
        if isinstance(argument, TensorType):
            shown = printed.source_name(name) if t.is_dump else name
            value = t.builder.parameter(scalars.core_name(argument.dtype), list(argument.shape), shown)
            t.parameters.add(value)
            values.append(Tensor(argument.dtype, list(argument.shape), value, name, is_global=True))
        elif isinstance(argument, open_graphs.Open):
            values.append(open_graphs.parameter(t, name, argument))
        else:
            values.append(argument)
    site = t.site(function.name)
    result = calls.invoke(t, function, values[: len(declared)], {}, scopes.Dispatch())[0]
    outputs = {name: each for name, each in zip(names, values, strict=False) if isinstance(each, Tensor)}
    for name, wanted in declared.items():
        if wanted.direction == ParamDirection.In:
            outputs.pop(name, None)
    _deliver(t, function, result if isinstance(result, tuple) else (result,), outputs, len(values) > len(declared))
    if t.marks_results:
        open_graphs.mark_returned(result if isinstance(result, tuple) else (result,))
    for value, where in t.stand_ins.items():
        if value in t.written:
            raise unsupported_at("a write through a name that stands now for one parameter, now for another", where)
    return t.builder.finish(site)


def _deliver(
    t: Translation, function: Function, results: tuple[Any, ...], outputs: dict[str, Tensor], has_extra: bool
) -> None:
    """A returned tensor that is no parameter goes to an output that nothing has written."""
    made = [each for each in results if isinstance(each, Tensor) and t.owner(each) not in t.parameters]
    free = [each for each in outputs.values() if each.value not in t.written]
    if has_extra and not made:
        raise ParserTypeError(f"`{function.name}` takes {len(function.params)} arguments, and is given more")
    for tensor in made:
        fitting = [
            each for each in free if each.dtype == tensor.dtype and typed.count(each.shape) == typed.count(tensor.shape)
        ]
        if not fitting:
            continue
        target = next((each for each in fitting if each.name == tensor.name), fitting[0])
        if target.name == tensor.name and (where := t.computed.get(tensor.value)):
            message = (
                f"this rebinds the name of the output `{target.name}`, and writes nothing: use `{target.name}[:] = ...`"
            )
            raise PartialCodegenError(message, where)
        free.remove(target)
        with t.changed(call="return"):
            source = tensor if tensor.shape == target.shape else memory.reshaped(tensor, target.shape)
            memory.write_box(target, source, [0] * target.rank)
