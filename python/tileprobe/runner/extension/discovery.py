"""Finds the libraries that a project builds for Python to load, and their sources."""

import functools
import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tileprobe import _core
from tileprobe.runner.job import NATIVE_SUFFIXES
from tileprobe.runner.project import cmake, sources
from tileprobe.runner.project.files import list_folder, read_text

_SOURCE_FOLDERS = ("ascendc_op", "kernel", "kernels", "csrc", "src")
_NOT_SOURCES = re.compile(r"\..*|build.*|out|output|third_party|3rdparty|tests?|CMakeFiles|__pycache__")
_HIGHEST_ANCESTOR = 5
_MOST_FOLDERS = 500
_REGISTERS = re.compile(r"\b(?:TORCH_LIBRARY\w*|PYBIND11_MODULE)\s*\(")
_MODULE = re.compile(r"\bPYBIND11_MODULE\s*\(\s*(\w+)")
_FOR_ASCEND = re.compile(r"__aicore__|kernel_operator\.h|torch_npu/|acl/acl|aclrtlaunch_")
_SETUP_EXTENSION = re.compile(r"""Extension\(\s*(?:name\s*=\s*)?["']([\w.]+)""")


class Library(NamedTuple):
    name: str  # Of its file, without "lib" and the suffixes. Empty if the project does not say.
    root: str
    output_folder: str
    parts: tuple[sources.Build, ...]
    is_module: bool = False  # Its file has no "lib" before the name.

    @property
    def sources(self) -> list[str]:
        return [source for part in self.parts for source in part.sources]

    @property
    def registering(self) -> list[str]:
        """The sources that tell Python of its functions."""
        return [source for source in self.sources if _REGISTERS.search(sources.code_of(source))]

    @property
    def modules(self) -> list[str]:
        names = [name for source in self.registering for name in _MODULE.findall(sources.code_of(source))]
        return [self.name if name == "TORCH_EXTENSION_NAME" else name for name in names]

    @property
    def file_name(self) -> str:
        return f"{'' if self.is_module else 'lib'}{self.name}.so"

    def is_called(self, path: str) -> bool:
        stem = os.path.basename(path).partition(".")[0]
        return stem in (self.name, f"lib{self.name}", *self.modules)

    def built_files(self) -> list[str]:
        """Where a build has left it, the newest first."""
        found = [str(path) for path in Path(self.output_folder).rglob("*.so") if self.is_called(path.name)]
        return sorted(filter(os.path.isfile, found), key=os.path.getmtime, reverse=True)

    def was_built(self) -> bool:
        """Whether a build has been tried. A folder that a `.gitkeep` holds came with the checkout."""
        if not os.path.isdir(self.output_folder) or os.path.samefile(self.output_folder, os.curdir):
            return False
        names = [os.path.basename(path) for path in list_folder(self.output_folder)]
        return not names or not all(name.startswith(".") or name.endswith((".py", ".md")) for name in names)


def near(folder: str, settings: dict[str, str]) -> list[Library]:
    """Those of the innermost project around the folder. `settings` are CMake's variables."""
    fixed = tuple(settings.items())
    ancestors = _ancestors(folder)
    for ancestor in ancestors:
        inner = list_folder(folder) if ancestor == folder else [os.path.join(ancestor, "ascendc_op")]
        found = _from_cmake(ancestor, fixed) or [each for place in inner for each in _from_cmake(place, fixed)]
        if any(library.registering for library in found):
            return found
    for ancestor in ancestors:
        places = [os.path.join(ancestor, name) for name in _SOURCE_FOLDERS]
        if ancestor == folder or os.path.isfile(os.path.join(ancestor, "setup.py")):
            places.append(ancestor)
        if library := next(filter(None, map(_from_folder, places)), None):
            return [library]
    return []


def package_folder(name: str, libraries: list[Library]) -> str | None:
    """Where the project keeps a package of this name, which its wheel would install."""
    for root in dict.fromkeys(root for library in libraries for root in _ancestors(library.root)[:2]):
        python = os.path.join(root, "python")
        for place in (root, python, *list_folder(python), os.path.join(root, "src")):
            if os.path.isfile(os.path.join(place, name, "__init__.py")):
                return place
    return None


def is_for_ascend(paths: list[str]) -> bool:
    return any(_FOR_ASCEND.search(sources.code_of(file)) for path in paths for file in sources.with_headers(path))


def _ancestors(folder: str) -> list[str]:
    found = [folder]
    for parent in itertools.islice(Path(folder).parents, _HIGHEST_ANCESTOR):
        if os.path.exists(os.path.join(found[-1], ".git")):
            break
        found.append(str(parent))
    return found


@functools.cache
def _from_cmake(folder: str, settings: tuple[tuple[str, str], ...]) -> list[Library]:
    if not os.path.isfile(os.path.join(folder, "CMakeLists.txt")):
        return []
    try:
        reader = cmake.Reader(folder, dict(settings))
    except _core.InputError:  # It may be a part of a larger project, or have nothing to do with the test.
        return []
    found = []
    for name, product in reader.shared_libraries.items():
        parts = tuple(
            sources.build_of(reader.program(part))._replace(sources=_native(own.sources))
            for part, own in reader.parts_of(name).items()
        )
        output = product.folder if product.folder.startswith(folder + os.sep) else os.path.join(folder, "build")
        found.append(Library(product.name, folder, output, parts, product.is_module))
    return [library for library in found if is_for_ascend(library.sources)]


@functools.cache
def _from_folder(folder: str) -> Library | None:
    """All the sources under it, for a project that a script builds."""
    folders = list(itertools.islice(_folders_under(folder), _MOST_FOLDERS))
    files = [path for each in folders for path in _native(list_folder(each)) if not sources.has_main(path)]
    library = Library("", folder, os.path.join(folder, "build"), (sources.Build(files, folders, {}),))
    if not (library.registering and is_for_ascend(files)):
        return None
    setups = (read_text(os.path.join(place, "setup.py")) for place in (folder, os.path.dirname(folder)))
    names = [name.rpartition(".")[2] for text in setups for name in _SETUP_EXTENSION.findall(text)]
    return library._replace(name=next(iter(names + library.modules), ""), is_module=bool(names or library.modules))


def _folders_under(folder: str) -> Iterator[str]:
    for parent, children, names in os.walk(folder):
        skipped = "pyvenv.cfg" in names
        children[:] = sorted(name for name in children if not (skipped or _NOT_SOURCES.fullmatch(name)))
        yield parent


def _native(paths: list[str]) -> list[str]:
    return [path for path in dict.fromkeys(paths) if path.endswith(NATIVE_SUFFIXES) and os.path.isfile(path)]
