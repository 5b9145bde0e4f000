"""`pl.jit`: functions that take their types from the tensors of a call."""

import ast
import dataclasses
import functools
import inspect
import sys
from collections.abc import Callable, Hashable
from typing import Any

from tileprobe.pl import language
from tileprobe.pl.annotations import DynVar
from tileprobe.pl.enums import FunctionType
from tileprobe.pl.errors import unsupported
from tileprobe.pl.functions import Function, Program, captured
from tileprobe.pl.runtime import arguments
from tileprobe.pl.runtime.compiled import CompiledProgram, LoweredProgram, options_of
from tileprobe.pl.runtime.options import RunConfig
from tileprobe.pl.translate import entry
from tileprobe.pl.translate.cores import callees
from tileprobe.pl.translate.entry import TensorType
from tileprobe.pl.values import Declared, Tensor

__tracebackhide__ = True


@dataclasses.dataclass(eq=False, repr=False)
class JITFunction(Function):
    __test__ = False

    signature: inspect.Signature = dataclasses.field(default_factory=inspect.Signature)
    _cache: dict[Hashable, CompiledProgram] = dataclasses.field(default_factory=dict)

    def __call__(self, *given: Any, config: RunConfig | None = None, **named: Any) -> None:
        values = self._values(given, named, is_whole=True)
        compiled = self._compiled(values, config or RunConfig())
        if not (config and config.codegen_only):
            compiled(*values.values(), config=config)

    def compile(self, *given: Any, config: RunConfig | None = None, **named: Any) -> CompiledProgram:
        """Tensors may be left out where their annotations are complete."""
        return self._compiled(self._values(given, named, is_whole=bool(given)), config or RunConfig())

    def lower(self, *given: Any, config: RunConfig | None = None, **named: Any) -> Program:
        """It and the functions that it calls, once they are known to translate."""
        return LoweredProgram(self.compile(*given, config=config, **named))

    def _values(self, given: tuple[Any, ...], named: dict[str, Any], is_whole: bool) -> dict[str, Any]:
        bound = (self.signature.bind if is_whole else self.signature.bind_partial)(*given, **named)
        bound.apply_defaults()
        return {name: arguments.host_value(value) for name, value in bound.arguments.items()}

    @functools.cached_property
    def _declared(self) -> dict[str, Declared]:
        return entry.signature(self)

    @functools.cached_property
    def _bound_axes(self) -> set[tuple[str, int]]:
        """Those that `bind_dynamic` names."""
        found = set()
        for node in ast.walk(self.definition):
            match node:
                case ast.Call(ast.Attribute(ast.Name(name), "bind_dynamic"), [ast.Constant(int(axis)), _]):
                    found.add((name, axis))
        return found

    def _specialised(self, name: str, given: TensorType) -> Declared:
        declared = self._declared[name]
        written = declared.shape if declared.shape and len(declared.shape) == len(given.shape) else given.shape
        shape = [
            own if isinstance(own, DynVar) else DynVar("") if (name, axis) in self._bound_axes else actual
            for axis, (own, actual) in enumerate(zip(written, given.shape, strict=True))
        ]
        return dataclasses.replace(declared, kind=Tensor, dtype=given.dtype, shape=shape)

    def _compiled(self, values: dict[str, Any], config: RunConfig) -> CompiledProgram:
        if self.foreign:
            raise unsupported(self.foreign)
        declared, constants = dict(self._declared), {}
        for name, value in values.items():
            if value is not language.RUNTIME:
                argument = arguments.argument_for(name, value, declared[name])
                if isinstance(argument, TensorType):
                    declared[name] = self._specialised(name, argument)
                else:
                    constants[name] = argument
        key = repr(([(each.dtype, each.shape) for each in declared.values()], constants, options_of(config)))
        if key not in self._cache:
            program = Program(self._reached(), f"_jit_{self.name}")
            self._cache[key] = CompiledProgram(
                program, function=self, declared=declared, constants=constants, **options_of(config)
            )
        return self._cache[key]

    def _reached(self) -> list[Function]:
        found: list[Function] = [self]
        for function in found:
            found += [callee for callee in callees(function, function.definition.body) if callee not in found]
        return found[::-1]


class _Decorator:
    def __init__(self, kind: FunctionType, foreign: str = "") -> None:
        self._kind, self._foreign = kind, foreign

    def __call__(self, func: Callable[..., Any] | None = None, **_: Any) -> Any:
        frame = sys._getframe(1)

        def decorate(body: Callable[..., Any]) -> JITFunction:
            source = captured(body, frame, sees_changes=True)
            made = JITFunction(*source, self._kind, foreign=self._foreign, signature=inspect.signature(body))
            vars(made).update(__name__=body.__name__, __doc__=body.__doc__, __module__=body.__module__)
            return made

        return decorate(func) if func else decorate


class _Jit(_Decorator):
    incore = _Decorator(FunctionType.InCore)
    inline = _Decorator(FunctionType.Inline)
    opaque = _Decorator(FunctionType.Opaque)
    host = _Decorator(FunctionType.Opaque, "a function of several chips (pl.jit.host)")
    extern = _Decorator(FunctionType.InCore, "a kernel in C++ (pl.jit.extern)")


jit = _Jit(FunctionType.Orchestration)
