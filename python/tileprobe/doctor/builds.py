"""Finds build outputs that are older than their sources."""

import os
from collections.abc import Iterator
from pathlib import Path

from tileprobe.doctor.check import Check

_OUTPUTS = (".so", ".o", ".a", ".run")
_SOURCES = (".asc", ".cce", ".cpp", ".cc", ".cxx", ".c", ".h", ".hpp")
_PROJECT_FILES = ("CMakeLists.txt", "Makefile", "setup.py", "build.sh")
_BUILD_FOLDERS = ("build", "build_out", "out", "output", "dist", "kernel_meta")
_FOREIGN_FOLDERS = ("site-packages", "node_modules", "third_party", "3rdparty")
_MOST_FILES = 100_000
_MOST_SHOWN = 5


def checks(folder: str) -> Iterator[Check]:
    """A library is held against the newest source of its project, and an object against the source of its name."""
    outputs: list[tuple[Path, float, Path]] = []
    newest: dict[tuple[Path, str], tuple[float, Path]] = {}
    for count, (path, project, is_built) in enumerate(_files(Path(folder))):
        if count == _MOST_FILES:
            yield Check("builds", "skipped", f"{folder} has more than {_MOST_FILES:,} files", "name a project's folder")
            return
        if not path.name.endswith(_OUTPUTS + _SOURCES) or not path.is_file():
            continue
        time = path.stat().st_mtime
        if path.suffix in _OUTPUTS:
            outputs.append((path, time, project))
        elif not is_built:
            for key in ((project, ""), (project, path.name.partition(".")[0])):
                newest[key] = max(newest.get(key, (time, path)), (time, path))
    stale = []
    for path, time, project in outputs:
        changed, source = newest.get((project, path.name.partition(".")[0] if path.suffix == ".o" else ""), (0, path))
        if changed > time:
            stale.append(f"{path} is older than {source}")
    if not stale:
        yield Check("builds", "ok", f"of {len(outputs)} build outputs under {folder}, none is older than its sources")
        return
    more = [f"and {len(stale) - _MOST_SHOWN} more"] * (len(stale) > _MOST_SHOWN)
    yield Check("builds", "warning", "\n".join(stale[:_MOST_SHOWN] + more), "rebuild, or a device runs the old code")


def _files(root: Path) -> Iterator[tuple[Path, Path, bool]]:
    """Each with the outermost project that it lies in, and whether it lies in a build folder."""
    places: dict[Path, tuple[Path | None, bool]] = {root: (None, False)}
    for name, folders, files in os.walk(root):
        here = Path(name)
        project, is_built = places.pop(here)
        is_built |= "CMakeCache.txt" in files and "CMakeLists.txt" not in files
        project = project or (here if not is_built and set(files) & set(_PROJECT_FILES) else None)
        folders[:] = sorted(each for each in folders if not each.startswith(".") and each not in _FOREIGN_FOLDERS)
        places |= {here / each: (project, is_built or each in _BUILD_FOLDERS) for each in folders}
        for file in sorted(files):
            yield here / file, project or root, is_built
