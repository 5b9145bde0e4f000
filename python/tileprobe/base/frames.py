"""Tells the user's code from Python's, the libraries' and ours, and finds the user's lines and arrays."""

import codecs
import functools
import itertools
import os
import re
import site
import sys
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import Any

from tileprobe.base.wording import printable

Location = tuple[str, int]
NamedArrays = list[tuple[str, Any]]

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_LIBRARIES = (_PACKAGE, *(folder + os.sep for folder in (os.path.dirname(os.__file__), *site.getsitepackages())))
_COMMAND = getattr(sys.modules["__main__"], "__file__", None)
_NUMERIC_PACKAGES = {"numpy", "torch", "scipy", "ml_dtypes", "sympy", "numba", "tileprobe"}
# These draw a test case's inputs, or make its comparison.
_TEST_HARNESSES = ("tileprobe.pl.runtime.harness", "tileprobe.torch_npu.testing.testcase")
_MOST_MEMBERS = 64  # Of one container, searched for arrays.
_MOST_ARRAYS = 256

_originals: dict[str, str] = {}
_floor: FrameType | None = None


def ignore_callers_of(frame: FrameType) -> None:
    """The code that started the test is not the test's, whoever wrote it."""
    global _floor
    _floor = frame


def treat_as_copy(copy: str, original: str) -> None:
    """From now on, lines in the folder `copy` are reported as lines in `original`."""
    _originals[copy + os.sep] = original + os.sep


@functools.cache
def is_users(file: str) -> bool:
    installed = file.startswith(_LIBRARIES) or f"{os.sep}site-packages{os.sep}" in file
    return not (installed or file.startswith("<") or file == _COMMAND)


def is_ours(file: str) -> bool:
    return file.startswith(_PACKAGE)


def acts_for_user(caller: FrameType) -> bool:
    """False for a call that a numeric library makes for its own ends."""
    module = str(caller.f_globals.get("__name__"))
    return module in _TEST_HARNESSES or module.partition(".")[0] not in _NUMERIC_PACKAGES


def on_stack(frame: FrameType | None) -> list[FrameType]:
    """The user's frames, innermost first."""
    found = []
    while frame and frame is not _floor:
        if is_users(frame.f_code.co_filename):
            found.append(frame)
        frame = frame.f_back
    return found


def in_traceback(error: BaseException) -> list[tuple[FrameType, int]]:
    """The user's frames that an exception left, each with its line, innermost first."""
    found = []
    entry = error.__traceback__
    while entry:
        if is_users(entry.tb_frame.f_code.co_filename):
            found.append((entry.tb_frame, entry.tb_lineno))
        entry = entry.tb_next
    return found[::-1]


def location(file: str, line: int | None) -> Location:
    for copy, original in _originals.items():
        if file.startswith(copy):
            file = original + file.removeprefix(copy)
    return os.path.abspath(file), line or 0


def location_of_call(frame: FrameType | None) -> Location | None:
    return next((location(user.f_code.co_filename, user.f_lineno) for user in on_stack(frame)), None)


def location_of_error(error: BaseException) -> Location | None:
    if isinstance(error, SyntaxError) and error.filename and is_users(error.filename):
        return location(error.filename, error.lineno)
    return next((location(frame.f_code.co_filename, line) for frame, line in in_traceback(error)), None)


def location_in_dump(dump: str) -> Location | None:
    """The user's innermost line in the last stack that faulthandler wrote."""
    for escaped, line in re.findall(r'File "(.*)", line (\d+)', dump.rpartition("most recent call first")[2]):
        if is_users(file := codecs.decode(escaped, "unicode_escape", "replace")):
            return location(file, int(line))
    return None


def prefix(where: Location | None) -> str:
    """How a one-line message begins: "test.py:12: "."""
    return f"{os.path.basename(where[0])}:{where[1]}: " if where else ""


def is_array(value: object) -> bool:
    """Whether it is a NumPy array or a torch tensor. Imports neither, and runs none of the value's code."""
    kinds = (getattr(sys.modules.get("numpy"), "ndarray", None), getattr(sys.modules.get("torch"), "Tensor", None))
    return any(kind and issubclass(type(value), kind) for kind in kinds)


def arrays_in(frames: Iterable[FrameType]) -> NamedArrays:
    """The arrays that these frames can name, each once: locals first, then globals."""
    frames = list(frames)
    scopes = [frame.f_locals for frame in frames] + [frame.f_globals for frame in frames]
    found: dict[int, tuple[str, Any]] = {}
    for scope in scopes:
        for name, value in list(scope.items()):
            if isinstance(name, str) and name.isidentifier() and not name.startswith("__"):
                for label, member in _with_members(name, value):
                    if is_array(member):
                        found.setdefault(id(member), (printable(label), member))
    return list(found.values())[:_MOST_ARRAYS]


def _with_members(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    yield name, value
    members: Iterable[tuple[str, Any]] = ()
    if issubclass(type(value), dict):
        members = ((f"{name}[{key!r}]", member) for key, member in dict.items(value))
    elif issubclass(type(value), list | tuple):
        members = ((f"{name}[{index}]", member) for index, member in enumerate(value))
    elif name == "self":
        members = ((f"self.{key}", member) for key, member in getattr(value, "__dict__", {}).items())
    yield from itertools.islice(members, _MOST_MEMBERS)
