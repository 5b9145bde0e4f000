"""The files that a build has left, or would leave. They never run, but on a device the test would run them."""

import functools
import os
import time
from pathlib import Path
from typing import Any

from tileprobe.base.frames import Location
from tileprobe.base.patching import Invocation, wrap
from tileprobe.runner.extension.discovery import Library
from tileprobe.runner.extension.observed import Observed
from tileprobe.runner.project.sources import with_headers

_SECONDS_TO_COPY = 1.0  # The files of a copy or a checkout get their times in any order.
_LOOKUPS = ("os:stat", "os:lstat", "os:scandir", "os:listdir")
_CAUSE = "stale-binary"


def staleness(path: str, library: Library, where: Location | None) -> Observed | None:
    files = {file for part in library.parts for each in part.sources for file in with_headers(each, part.include_dirs)}
    newest = max(sorted(files), key=os.path.getmtime)
    built, edited = os.path.getmtime(path), os.path.getmtime(newest)
    if edited - built <= _SECONDS_TO_COPY:
        return None
    name = functools.partial(_shown, library)
    fresh = [other for other in library.built_files() if os.path.getmtime(other) >= edited]
    return Observed(
        cause=_CAUSE,
        message=f"the test loads {name(path)}, which is older than its source {name(newest)}",
        location=where,
        label="loads the old library",
        fix=f"load or install {name(fresh[0])}, which is up to date" if fresh else "rebuild the library",
        experiment=f"It was built at {_clock(built)}, and the source was changed at {_clock(edited)}. "
        "The rest of this report is about the sources.",
        related=[((newest, 1), "was changed after the build")],
    )


def wrong_library(path: str, library: Library, where: Location | None) -> Observed:
    right = _shown(library, library.built_files()[0])
    return Observed(
        cause=_CAUSE,
        message=f"the test loads the wrong library, {_shown(library, path)}: its operators are in {right}",
        location=where,
        label="loads the wrong one of several",
        fix=f"load {right} by its name, or remove the build folder and build again",
        experiment=f"The project builds the sources that register the operators into {library.file_name}.",
    )


def absence(library: Library) -> str:
    folder = _shown(library, library.output_folder)
    return (
        f"the library {library.file_name if library.name else 'of the extension'} is missing from {folder}/, which is "
        "a problem of the build: build it again, or remove that folder to run from the sources"
    )


def pretend_built(library: Library, scratch: str) -> None:
    """Shows the test an empty file where the library would be. The project itself is left as it is."""
    missing = Path(library.output_folder)
    while not missing.parent.exists():
        missing = missing.parent
    file = os.path.join(library.output_folder, library.file_name)
    image = Path(scratch + file)
    image.parent.mkdir(parents=True, exist_ok=True)
    image.touch()

    def look_up(call: Invocation) -> Any:
        given = call.arguments[0] if call.arguments else None
        path = os.path.abspath(os.fspath(given)) if isinstance(given, str | Path) else ""
        is_pretended = path == file or (f"{path}/".startswith(f"{missing}/") and file.startswith(f"{path}/"))
        return call.real(scratch + path, **call.keywords) if is_pretended else call.proceed()

    for function in _LOOKUPS:
        wrap(function, look_up)
    _follow_in_globs()


def _follow_in_globs() -> None:
    """From Python 3.13 on, pathlib has taken its own reference to os.scandir."""
    import glob

    if globber := getattr(glob, "_StringGlobber", None):
        for name in {"scandir", "lstat"} & vars(globber).keys():
            if getattr(globber, name) == getattr(os, name):
                setattr(globber, name, staticmethod(getattr(os, name)))


def _shown(library: Library, path: str) -> str:
    project = os.path.dirname(library.root)
    return os.path.relpath(path, project) if path.startswith(project + os.sep) else path


def _clock(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))
