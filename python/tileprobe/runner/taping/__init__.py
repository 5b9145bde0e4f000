"""Puts what a test does in PyTorch and NumPy on the tape. These modules only say which events an op is."""

import functools
import importlib
import os
import sys

from tileprobe import _core
from tileprobe.base import frames
from tileprobe.base.patching import on_import

_LIBRARIES = {"numpy": "arrays.creation", "torch": "pytorch.mode"}

# What these do on the test's behalf is no part of its computation.
_ONLOOKERS = tuple(
    os.path.normpath(path)
    for path in (
        "<frozen importlib",
        "tileprobe/comparison.py",
        "tileprobe/runner/hooks/comparisons.py",
        "tileprobe/base/poison.py",
        "numpy/testing",
        "numpy/_core/arrayprint.py",
        "torch/testing",
        "torch/_tensor_str.py",
    )
)


def install() -> None:
    """Starts a new recording. A library is hooked if and when the test imports it."""
    _core.start_recording()
    _core.tape.locate_with(_users_lines)
    _hook_libraries()


@functools.cache
def _hook_libraries() -> None:
    for library, module in _LIBRARIES.items():
        on_import(library, functools.partial(_hook, module))


def _hook(module: str, _: object) -> None:
    importlib.import_module(f"{__name__}.{module}").install()


def _users_lines() -> list[frames.Location]:
    frame = sys._getframe().f_back
    while frame and not frames.is_users(frame.f_code.co_filename):
        if any(onlooker in frame.f_code.co_filename for onlooker in _ONLOOKERS):
            return []
        frame = frame.f_back
    return [frames.location(user.f_code.co_filename, user.f_lineno) for user in frames.on_stack(frame)]
