"""Runs a Python file as `python FILE ARGS` would, or as `python -m` where only that can."""

import ast
import builtins
import contextlib
import gc
import io
import os
import sys
import types

from tileprobe import _core
from tileprobe.base import wording
from tileprobe.runner import errors
from tileprobe.runner.project.files import UTF16_MARKS
from tileprobe.runner.witness import Witness

_command = sys.modules["__main__"]  # Kept alive, as its frames are still running.


def read_source(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise _core.InputError(f"cannot read {path}: {error.strerror}") from None


def search_first(folder: str) -> None:
    """Puts the folder in the place that the command's own has in sys.path."""
    sys.path[: 0 if getattr(sys.flags, "safe_path", False) else 1] = [folder]


def load(path: str, module: types.ModuleType, shown_as: str | None = None) -> None:
    file = os.path.abspath(path)
    vars(module).update(__file__=file, __cached__=None, __builtins__=builtins)
    source, folder = read_source(path), os.path.dirname(os.path.realpath(path))
    if source.startswith(UTF16_MARKS):  # Python would speak of null bytes, and name no file.
        raise _core.InputError(f"{shown_as or path} is UTF-16 text, which Python cannot run; save it as UTF-8")
    code = compile(source, shown_as or file, "exec", dont_inherit=True)
    packages: list[str] = []
    if _has_init(folder) and _needs_package(ast.parse(source)):
        while _has_init(folder) and os.path.basename(folder).isidentifier():
            folder, name = os.path.split(folder)
            packages.insert(0, name)
        module.__package__ = ".".join(packages)
    search_first(folder)
    sys.modules[module.__name__] = module
    exec(code, vars(module))


def _has_init(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, "__init__.py"))


def _needs_package(tree: ast.Module) -> bool:
    """Whether it has a relative import outside any `try` or `if`, and does not name its package itself."""
    assigned = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return "__package__" not in assigned and any(isinstance(node, ast.ImportFrom) and node.level for node in tree.body)


def run_script(path: str, arguments: list[str], witness: Witness, shown_as: str | None = None) -> int:
    """Gives its exit status. Tracebacks and reports name `shown_as`, if the file is a copy of that."""
    sys.argv = [path, *arguments]
    try:
        load(path, types.ModuleType("__main__"), shown_as)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return ended_by(error, witness)
    return 0


def flush_open_files() -> None:
    """Python would as it exits, but here more is to come."""
    for file in gc.get_objects():
        if type(file) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with contextlib.suppress(OSError, ValueError, RuntimeError):
                file.flush()


def ended_by(error: BaseException, witness: Witness) -> int:
    status = wording.exit_status(error)
    if status:
        errors.show(error, brief=witness.diagnoses)
        witness.raised(error)
    return status
