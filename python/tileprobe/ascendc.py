"""Compiles Ascend C kernels and launches them on the simulated NPU.

module = ascendc.compile("kernel.cpp")
module.scale_rows[8](x, out, rows, 0.5)
"""

import ctypes
import os
import sys
from collections.abc import Callable, Iterable
from operator import index
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

from tileprobe import _core, _stream
from tileprobe._build import OWN_HEADERS, AnyPath, Defines, Paths, define_list, flush_output, path_list
from tileprobe._program import build_program as build_program

if TYPE_CHECKING:
    from tileprobe.runner.operators.calling import CustomOperator

__all__ = ["CompileError", "Kernel", "KernelError", "Module", "compile", "operator"]


class CompileError(_core.InputError):
    """A source does not compile.

    Each of `obstacles` is (kind, message, file, line). The kind is "compile-error", or "unsupported" for something of
    the vendor's that tileprobe lacks. File and line are the user's own, or None.
    """

    def __init__(self, message: str, obstacles: Iterable[tuple[str, str, str | None, int | None]] = ()) -> None:
        super().__init__(message)
        self.obstacles = list(obstacles)


class KernelError(RuntimeError):
    """A launch did not run to its end: it crashed, deadlocked, ran out of time or made an unsupported call."""


class Kernel:
    """A `__global__` function. `kernel[blocks](arguments...)` launches it, and returns when it has ended."""

    def __init__(self, module: _core.Module, name: str) -> None:
        self._module = module
        self.name = module.full_name(name)

    def __getitem__(self, blocks: SupportsIndex) -> Callable[..., None]:
        try:
            count = min(max(index(blocks), 0), sys.maxsize)
        except TypeError:
            raise _core.InputError(f"the block count of {self.name} must be an integer, not {blocks!r}") from None

        def launch(*arguments: object) -> None:
            flush_output()
            caller = sys._getframe(1)
            file = os.path.abspath(caller.f_code.co_filename)
            plain = [_plain(value) for value in arguments]
            _stream.submit(self._module.launch, self.name, count, plain, file, caller.f_lineno)

        return launch

    def __call__(self, *arguments: object) -> None:
        raise _core.InputError(f"a launch needs a block count: write {self.name}[blocks](...)")

    def __repr__(self) -> str:
        return f"<Ascend C kernel {self.name}>"


class _UnknownKernelError(_core.InputError, AttributeError):
    """Also an AttributeError, so that `hasattr` works."""


class Module:
    """The kernels of a source, as attributes. `getattr(module, "ns::name")` reaches one by its full name."""

    def __init__(self, compiled: _core.Module) -> None:
        self.__compiled = compiled

    def __getattr__(self, name: str) -> Kernel:
        if name.startswith(("__", "_Module__")):
            raise AttributeError(name)
        try:
            return Kernel(self.__compiled, name)
        except _core.InputError as error:
            raise _UnknownKernelError(*error.args) from None

    def __dir__(self) -> list[str]:
        return self.__compiled.kernel_names()

    def __repr__(self) -> str:
        return f"<Ascend C module with {', '.join(dir(self)) or 'no kernel'}>"


def compile(
    path: AnyPath, *, include_dirs: Paths | None = None, defines: Defines | None = None, auto_sync: bool = True
) -> Module:
    """Compiles a source with the system's g++ or clang++, or takes it from the cache if its text is unchanged.

    `defines` maps macro names to values, or lists "NAME=VALUE". `auto_sync` is the vendor's `--cce-auto-sync`.
    """
    return Module(_core.Module(path_list(path), path_list(include_dirs), define_list(defines), OWN_HEADERS, auto_sync))


def operator(folder: AnyPath, name: str | None = None) -> "CustomOperator":
    """Builds the host code of a custom operator. `name` is its type, where the folder defines several.

    Calling the result runs the operator's own tiling function, and then its kernel.
    """
    from tileprobe.runner.operators import calling

    return calling.load(os.fspath(folder), name)


def _plain(value: Any) -> object:
    """Turns scalars of NumPy and ctypes into Python's, and structs into arrays over their bytes."""
    if isinstance(value, np.ndarray | np.void) and value.dtype.names and not value.dtype.hasobject:
        return np.ascontiguousarray(value).reshape(-1).view(np.uint8)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, ctypes._SimpleCData) and not isinstance(value, ctypes.c_void_p):
        return value.value
    if isinstance(value, bytes | bytearray | ctypes.Structure | ctypes.Union | ctypes.Array):
        return np.frombuffer(memoryview(value), np.uint8)
    return value
