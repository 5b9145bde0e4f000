"""`jit`: a function that is captured when it is called, and then launched."""

import functools
import inspect
import sys
from collections.abc import Callable, Hashable, Mapping
from types import FunctionType, SimpleNamespace
from typing import Any, TypeVar

from tileprobe.base import frames
from tileprobe.pypto import config, platform
from tileprobe.pypto.capture import blocks, hooks, values
from tileprobe.pypto.capture.launch import Captured, launch
from tileprobe.pypto.capture.recording import Lessons, Recording, StartOver
from tileprobe.pypto.capture.signature import Call, Signature
from tileprobe.pypto.capture.syntax import check_syntax
from tileprobe.pypto.converter import memory_of
from tileprobe.pypto.error import WRONG_CALL, WRONG_TYPE, as_pypto_error, rejected
from tileprobe.pypto.symbolic_scalar import SymbolicScalar

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Groups = dict[str, config.Options | None]


def jit(
    func: Callable[..., Any] | None = None,
    *,
    host_options: config.Options | None = None,
    codegen_options: config.Options | None = None,
    pass_options: config.Options | None = None,
    runtime_options: config.Options | None = None,
    verify_options: config.Options | None = None,
    debug_options: config.Options | None = None,
    new_ir: bool = True,
    create_new_logical_tensor: bool = False,
) -> Any:
    """Makes a kernel of a function, as `@jit` or `@jit(...)`. The dicts are read at each capture."""
    groups = {
        "host_options": host_options,
        "codegen_options": codegen_options,
        "pass_options": pass_options,
        "runtime_options": runtime_options,
        "verify_options": verify_options,
        "debug_options": debug_options,
    }
    if (runtime_options or {}).get("run_mode") not in (None, 0, 1):
        raise rejected(WRONG_CALL, "Invalid run mode: it must be RunMode.NPU or RunMode.SIM")
    scope = sys._getframe(1).f_locals

    def decorate(body: Callable[..., Any]) -> Kernel:
        unwrapped = inspect.unwrap(body)
        if not isinstance(unwrapped, FunctionType):
            raise rejected(WRONG_TYPE, f"jit takes a function, not a {type(body).__name__}")
        return Kernel(unwrapped, scope, groups, new_ir, create_new_logical_tensor)

    return decorate if func is None else decorate(func)


def function(func: _Function | None = None) -> Any:
    """Marks a function that kernels call. Every called function is captured, marked or not."""
    return function if func is None else func


def dynamic(name: str) -> SymbolicScalar:
    """Marks a dynamic axis in an annotation, and stands for its size in the kernel."""
    return SymbolicScalar(name)


class Kernel:
    """It is captured once for each set of static shapes, dtypes and other arguments."""

    def __init__(
        self, body: FunctionType, scope: Mapping[str, Any], groups: _Groups, new_ir: bool, allows_cycles: bool
    ) -> None:
        functools.update_wrapper(self, body)
        self._body = body
        self._signature = Signature(body, scope)
        self._groups = groups
        self._new_ir = new_ir
        self._allows_cycles = allows_cycles
        self._captured: dict[Hashable, Captured] = {}

    def __call__(self, *arguments: Any, **keywords: Any) -> None:
        call = self._signature.bind(arguments, keywords)
        key = (call.key(), platform.npuarch)
        if key not in self._captured:
            try:
                self._captured[key] = self._capture(call)
            except Exception as error:
                raise as_pypto_error(error, old_parser=not self._new_ir) from None
        kernel = self._captured[key]
        launch(kernel, list(map(memory_of, call.tensors, kernel.dtypes)))

    def __repr__(self) -> str:
        return f"<PyPTO kernel {self._body.__name__}>"

    def _capture(self, call: Call) -> Captured:
        check_syntax(self._body, self._new_ir)
        lessons = Lessons()
        while True:
            graph = Recording(self._body.__name__, sys._getframe(), self._new_ir, lessons)
            graph.can_rerun, graph.allows_cycles = True, self._allows_cycles
            try:
                return self._attempt(graph, call)
            except StartOver:
                pass
            except Exception:
                if not graph.has_counters:
                    raise
                lessons.constant_counters = True  # One of them may have been needed as a Python int.

    def _attempt(self, graph: Recording, call: Call) -> Captured:
        tensors = [kind.placeholder() for kind in call.types]
        twin, code = hooks.twin_of(self._body, is_kernel=True), self._body.__code__
        with config.options(code.co_name, **self._groups), graph:
            site = graph.builder.site([frames.location(code.co_filename, code.co_firstlineno)], code.co_name)
            values.bind_parameters(tensors, site)
            for _ in blocks.each_path(graph.body):
                graph.calls = [None]
                self._signature.apply(twin, tensors, call.constants)
                last_settings = config.snapshot()
            config.restore(last_settings)
            return Captured.under_present_options(graph.builder.finish(site), [kind.dtype for kind in call.types])


parser = SimpleNamespace(jit=jit, function=function)  # Where the vendor defines the two.
__path__: list[str] = []  # So that an import of the vendor's submodules is reported as unsupported.
