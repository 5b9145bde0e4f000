"""Finds an operator's host code, kernels and tests, and the repository around it."""

import functools
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from tileprobe import _core
from tileprobe.runner.job import NATIVE_SUFFIXES
from tileprobe.runner.project.files import list_folder
from tileprobe.runner.project.sources import code_of

UNIT_TESTS = os.path.join("tests", "ut", "op_kernel")
BUILD_FOLDER = os.path.join("build", UNIT_TESTS)  # Where they run.
OTHER_CHIP = re.compile(r"arch(?!22|32)\d\d|_apt\b|_apt\.|regbase")

_DEFINITION = re.compile(r"\bOP_ADD\s*\(\s*(\w+)")
_ENTRY = re.compile(
    r"(?:template\s*<(?P<head>[^;{}()]*)>\s*)?(?:extern\s*\"C\"\s*)?(?:__\w+__(?:\([\d, ]*\))?\s+)*__global__\s[^;{}]*?"
    r"\bvoid\s+(?P<name>\w+)\s*\((?P<parameters>[^;{}]*?)\)\s*\{"
)
_NOT_SOURCES = ("build", "build_out", "output", "tests", "examples", "framework", "op_api", "op_graph", "third_party")
_MOST_FOLDERS = 2000
_LEVELS_TO_SEARCH = 3


class Entry(NamedTuple):
    """A kernel's `__global__` function."""

    file: str
    name: str
    template: list[bool]  # For each template parameter, whether it is a type.
    parameters: list[str]


class Package(NamedTuple):
    """A folder with the code of one operator, or of several."""

    folder: str
    root: str  # Of the repository whose helpers it uses; else the folder.

    @property
    def name(self) -> str:
        return os.path.basename(self.folder)

    def sources(self) -> list[str]:
        return [path for path in sources_under(self.folder) if not self.is_for_other_chip(path)]

    def is_for_other_chip(self, path: str) -> bool:
        return OTHER_CHIP.search(os.path.relpath(path, self.root)) is not None

    def definitions(self) -> dict[str, str]:
        """The file that defines each operator, by its type."""
        found = {name: path for path in self.sources() for name in _DEFINITION.findall(code_of(path))}
        by_macro = [path for path in self.sources() if path.endswith("_def.cpp")]
        return found or {self.name.title().replace("_", ""): path for path in by_macro[:1]}

    def entries(self) -> list[Entry]:
        return [entry for path in self.sources() for entry in entries_in(path)]

    def neighbour(self, name: str) -> str | None:
        """The folder of another operator of the repository, the nearest first."""
        if name == self.name:
            return self.folder
        near = os.path.dirname(self.folder)
        places = (
            [near, *list_folder(os.path.dirname(near)), *list_folder(self.root)] if self.root != self.folder else []
        )
        return next(filter(os.path.isdir, (os.path.join(place, name) for place in places)), None)

    def unit_tests(self) -> list[str]:
        """For any chip."""
        folder = os.path.join(self.folder, UNIT_TESTS)
        return [path for path in sources_under(folder) if re.search(r"\bTEST(_[FP])?\s*\(", code_of(path))]


def package_at(folder: str) -> Package:
    def is_root(place: str) -> bool:
        return os.path.isdir(os.path.join(place, UNIT_TESTS)) or os.path.isdir(os.path.join(place, "common", "inc"))

    return Package(folder, next(filter(is_root, _ancestors(os.path.dirname(folder))), folder))


def package_around(path: str) -> Package | None:
    """The folder with op_host and op_kernel that is or holds this path."""
    for folder in _ancestors(os.path.abspath(path)):
        if all(os.path.isdir(os.path.join(folder, part)) for part in ("op_host", "op_kernel")):
            package = package_at(folder)
            # A PyTorch extension has the same two folders.
            return package if package.definitions() or package.unit_tests() else None
    return None


def package_defining(header: str, caller: str) -> tuple[Package, str] | None:
    """The nearest operator whose generated header has this name, and its type."""
    wanted = spelling(os.path.basename(header).removeprefix("aclnn_").removesuffix(".h"))
    if own := package_around(caller):
        folders = [own.folder]
    else:
        folders = list(_ancestors(os.path.dirname(caller)))[:_LEVELS_TO_SEARCH]
    for folder in folders:
        for path in sorted(sources_under(folder), key=lambda path: "op_host" not in path):
            if _DEFINITION.search(code_of(path)) or path.endswith("_def.cpp"):
                package = package_around(path) or package_at(os.path.dirname(path))
                if name := next((name for name in package.definitions() if spelling(name) == wanted), None):
                    return package, name
    return None


def entry_of(package: Package, operator: str) -> Entry:
    entries = package.entries()
    found = [entry for entry in entries if spelling(entry.name) == spelling(operator)]
    found = found or [entry for entry in entries if entry.name == package.name or len(entries) == 1]
    if not found:
        raise _core.InputError(f"{package.folder} has no kernel of {operator} for the simulated chip")
    return found[0]


def spelling(name: str) -> str:
    """The same for AddCustom and add_custom."""
    return name.replace("_", "").lower()


def entries_in(path: str) -> list[Entry]:
    code = code_of(path)
    found = {}
    for match in _ENTRY.finditer(code) if "__global__" in code else ():
        head = [bool(re.match(r"\s*(typename|class)\b", part)) for part in (match["head"] or "").split(",") if part]
        parameters = re.findall(r"(\w+)\s*(?:,|$)", match["parameters"])
        found[match["name"]] = Entry(path, match["name"], head, parameters)
    return list(found.values())


def sources_in(folder: str) -> list[str]:
    return [path for path in list_folder(folder) if path.endswith(NATIVE_SUFFIXES)]


@functools.cache
def sources_under(top: str) -> list[str]:
    found = []
    for count, (folder, children, names) in enumerate(os.walk(top)):
        children[:] = sorted(name for name in children if name not in _NOT_SOURCES and not name.startswith("."))
        found += [os.path.join(folder, name) for name in sorted(names) if name.endswith(NATIVE_SUFFIXES)]
        if count == _MOST_FOLDERS:
            break
    return found


def _ancestors(folder: str) -> Iterator[str]:
    while folder != (parent := os.path.dirname(folder)):
        yield folder
        folder = parent
