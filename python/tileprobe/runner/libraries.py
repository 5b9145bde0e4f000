"""Does a test's slow imports once, in the process of which the first run and the trials are forks."""

import ast
import contextlib
import gc
import importlib
import os
import sys
import types
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping

from tileprobe import _core
from tileprobe.base import frames
from tileprobe.runner.hooks import vendor
from tileprobe.runner.job import Job

_SLOW = (
    "numpy",
    "numpy.random",
    "numpy.testing",
    "ml_dtypes",
    "torch",
    "torch.testing",
    "torch.distributed.tensor",
    "torch.fx.experimental.symbolic_shapes",
    "torch._dynamo",
    "torch_npu",
    "pypto",
    "pypto.language",
    "pytest",
    "scipy.special",
    "tileprobe.ascendc",
)
_LOADED_BY_CALLS = {"assert_close": "torch.distributed.tensor"}  # It takes as long as PyTorch itself.
_SETS_UP_IMPORTS = {"environ", "putenv", "modules", "meta_path", "exec", "sched_setaffinity", "setrlimit"}


class _Stopped(BaseException):
    """Passes through a library's own handlers."""


def imported() -> list[str]:
    return [name for name in _SLOW if name in sys.modules]


def users_files(earlier: Mapping[str, object]) -> list[str]:
    """Of the user's modules that are not among the `earlier` ones."""
    loaded = (module for name, module in list(sys.modules.items()) if earlier.get(name) is not module)
    files = (vars(module).get("__file__") for module in loaded if type(module) is types.ModuleType)
    return [frames.location(file, 0)[0] for file in files if isinstance(file, str) and frames.is_users(file)]


def foreseen(job: Job) -> list[str]:
    """Those that the test imports before it does anything that could change how they load."""
    path = job.target.partition("::")[0]
    if not path.endswith(".py"):
        return []
    folder = os.path.dirname(os.path.realpath(path))
    names = []
    for name in _imports([os.path.join(folder, "conftest.py"), path], folder, set()):
        if name is None:
            break
        names.append(name)
    if "torch" not in names:
        names = [name for name in names if name not in _LOADED_BY_CALLS.values()]
    return [slow for slow in _SLOW if any(f"{name}.".startswith(f"{slow}.") for name in names)]


def load(names: Iterable[str], job: Job, must_stop: Callable[[], bool] = lambda: False) -> None:
    """One that fails is left for the test to import, and to fail on."""

    class Sentry:
        @staticmethod
        def find_spec(*_: object) -> None:
            if must_stop():
                raise _Stopped

    _core.configure_device(job.soc, job.auto_sync, job.seed, 0, job.debug)
    vendor.install()
    sys.meta_path.insert(0, Sentry)
    gc.disable()
    try:
        with contextlib.suppress(Exception, _Stopped):
            for name in names:
                importlib.import_module(name)
    finally:
        sys.meta_path.remove(Sentry)
        _spare_finalizers()
        gc.freeze()  # A collection in a fork would copy every page.
        gc.enable()


def _spare_finalizers() -> None:
    """What was made before the test is not the test's to take apart, which for PyTorch costs more than a small test."""
    for finalizer in list(getattr(weakref.finalize, "_registry", ())):
        finalizer.atexit = False


def _imports(paths: list[str], folder: str, seen: set[str]) -> Iterator[str | None]:
    """The modules that these files import at their top level, in order, and None for a step that prepares them."""
    for statement in (statement for path in paths if path not in seen for statement in _statements(path, seen)):
        if isinstance(statement, ast.Import):
            names = [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            names = [f"{statement.module or ''}.{alias.name}".lstrip(".") for alias in statement.names]
        else:
            words = {getattr(node, "attr", None) or getattr(node, "id", None) for node in ast.walk(statement)}
            if words & _SETS_UP_IMPORTS:
                yield None
            yield from (library for call, library in _LOADED_BY_CALLS.items() if call in words)
            continue
        for name in names:
            stem = os.path.join(folder, name.partition(".")[0])
            own = [path for path in (f"{stem}.py", os.path.join(stem, "__init__.py")) if os.path.isfile(path)]
            yield from _imports(own, folder, seen) if own else [name]


def _statements(path: str, seen: set[str]) -> list[ast.stmt]:
    seen.add(path)
    if not os.path.isfile(path):  # A pipe can be read only once.
        return []
    try:
        with open(path, "rb") as file:
            return ast.parse(file.read()).body
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        return []
