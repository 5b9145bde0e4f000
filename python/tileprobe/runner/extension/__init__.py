"""PyTorch extensions and agent tasks, whose libraries run from their sources. Little is imported until one is met."""

import contextlib
import functools
import itertools
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import FrameType, ModuleType
from typing import TYPE_CHECKING, Any

from tileprobe.base import frames
from tileprobe.base.patching import Invocation, wrap
from tileprobe.runner.job import Job
from tileprobe.runner.witness import Witness

if TYPE_CHECKING:
    from tileprobe.runner.extension.loading import Loader

__tracebackhide__ = True

_MOST_NEIGHBOURS = 64


def install(witness: Witness, job: Job) -> Callable[[], bool]:
    """What it gives says whether the test has an extension's sources around it."""
    target = os.path.abspath(job.target if os.path.exists(job.target) else job.target.partition("::")[0])
    folder = target if os.path.isdir(target) else os.path.dirname(target)

    @functools.cache
    def loader() -> "Loader":
        from tileprobe.runner.extension.loading import Loader

        return Loader(witness, job, folder)

    def load_library(call: Invocation) -> Any:
        path = os.fspath(call.keywords.get("path") or call.arguments[-1])
        return None if loader().load_library(path, call.caller) else call.proceed()

    def create_module(call: Invocation) -> Any:
        spec = call.arguments[1]
        module = loader().import_built(spec, call.caller) if frames.is_users(spec.origin) else None
        return module or call.proceed()

    class LastResort:
        @staticmethod
        def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
            importer = _importer(sys._getframe(1))
            return loader().find_spec(name, importer) if frames.is_users(importer.f_code.co_filename) else None

    wrap("torch._ops:_Ops.load_library", load_library)
    wrap("importlib.machinery:ExtensionFileLoader.create_module", create_module)
    wrap("torch.utils.cpp_extension:load", lambda call: loader().load_sources(call))
    sys.meta_path.append(LastResort)
    if _loads_a_library(target, folder):
        loader().prepare()
    return lambda: loader().has_sources()


def _importer(frame: FrameType) -> FrameType:
    while frame.f_back and (frame.f_globals.get("__name__") or "").startswith(("importlib", "_frozen_importlib")):
        frame = frame.f_back
    return frame


def _loads_a_library(target: str, folder: str) -> bool:
    """Such a test may look for the file first."""
    patterns = ("*.py", "test*/*.py") if target == folder else ("*.py",)
    nearby = (path for pattern in patterns for path in Path(folder).glob(pattern))
    for path in (Path(target), *itertools.islice(nearby, _MOST_NEIGHBOURS)):
        with contextlib.suppress(OSError):
            if path.suffix == ".py" and path.is_file() and b"load_library" in path.read_bytes():
                return True
    return False
