"""Replaces a library's function as soon as that library has been imported."""

import contextlib
import functools
import sys
import types
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from typing import Any, NamedTuple

__tracebackhide__ = True


class Invocation(NamedTuple):
    caller: types.FrameType
    real: Callable[..., Any]
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]

    def proceed(self) -> Any:
        if isinstance(self.real, _Hook):  # An earlier hook of the same function has the same caller.
            return self.real.call_from(self.caller, self.arguments, self.keywords)
        return self.real(*self.arguments, **self.keywords)


Around = Callable[[Invocation], Any]

_waiting: dict[str, list[Callable[[Any], object]]] = {}


def on_import(module: str, action: Callable[[Any], object]) -> None:
    if module in sys.modules:
        action(sys.modules[module])
        return
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
    _waiting.setdefault(module, []).append(action)


def wrap(function: str, around: Around) -> None:
    """`function` is as "torch:Tensor.equal". One that this version of the library lacks is passed over."""
    module, _, path = function.partition(":")
    *owners, name = path.split(".")

    def replace(imported: types.ModuleType) -> None:
        with contextlib.suppress(AttributeError):
            owner = functools.reduce(getattr, owners, imported)
            real = getattr(owner, name)
            setattr(owner, name, hook := _Hook(real, around, is_method=bool(owners)))
            if module in ("torch", "math"):
                _keep_scriptable(real, hook)

    on_import(module, replace)


class _Hook:
    """Stands in for a function. It equals the real one, since NumPy and PyTorch keep tables of their functions."""

    def __init__(self, real: Callable[..., Any], around: Around, is_method: bool) -> None:
        functools.update_wrapper(self, real)
        self._real = real
        self._around = around
        self._is_method = is_method

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self.call_from(sys._getframe().f_back or sys._getframe(), arguments, keywords)

    def call_from(self, caller: types.FrameType, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return self._around(Invocation(caller, self._real, arguments, keywords))

    def __get__(self, instance: object, _: type | None = None) -> Any:
        return types.MethodType(self, instance) if self._is_method and instance is not None else self

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self._real

    def __hash__(self) -> int:
        return hash(self._real)

    def __reduce__(self) -> str:
        return self._real.__name__

    def __repr__(self) -> str:
        return repr(self._real)


def _keep_scriptable(real: object, hook: _Hook) -> None:
    """TorchScript knows its built-in functions by identity."""
    table = sys.modules.get("torch.jit._builtins")
    if table and (operator := table._find_builtin(real)):
        table._register_builtin(hook, operator)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: types.ModuleType | None = None) -> ModuleSpec | None:
        if name not in _waiting:
            return None
        others = (finder for finder in sys.meta_path if finder is not _Finder and hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, real: Any) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._real
        self._real.exec_module(module)
        for action in _waiting.pop(module.__name__, []):
            action(module)
