"""Compiles a library's sources one by one, each when something that it defines is first needed.

A look at the text only says which to try first. What a source really defines is known once it is compiled.
"""

import contextlib
import os
import re
from collections.abc import Callable

from tileprobe import _core
from tileprobe._build import OWN_HEADERS, define_list, path_list
from tileprobe.ascendc import CompileError
from tileprobe.base.frames import Location
from tileprobe.runner.extension.discovery import Library
from tileprobe.runner.job import Job
from tileprobe.runner.project.sources import code_of, with_headers

Unit = _core.extension.Unit

_UNDEFINED = re.compile(r"(.*) is used, but none of the sources defines it")
_PASTED = re.compile(r"\b(\w+)\s*##|##\s*(\w+)")


class Linker:
    def __init__(self, library: Library, job: Job, initialize: Callable[[Unit], None]) -> None:
        self._library = library
        self._job = job
        self._initialize = initialize
        self._parts = {source: part for part in library.parts for source in part.sources}
        self._units: dict[str, Unit | CompileError] = {}

    def unit(self, source: str) -> Unit:
        """Raises CompileError."""
        if source not in self._units:
            self._units[source] = CompileError(f"{source} and another source each need a variable of the other")
            try:
                self._units[source] = unit = self._load(source)
            except CompileError as error:
                self._units[source] = error
            else:
                self._initialize(unit)
        if isinstance(found := self._units[source], CompileError):
            raise found
        return found

    def load_needed(self) -> None:
        needed = set(map(os.path.realpath, self._job.needed_sources))
        for source in self._parts:
            if os.path.realpath(source) in needed:
                with contextlib.suppress(CompileError):  # The call that needs it will raise this.
                    self.unit(source)

    def with_function(self, symbol: str, readable: str, caller: Callable[[], Location | None]) -> Unit:
        if unit := self._first(lambda unit: unit.defines(symbol), readable, is_kernel=False):
            return unit
        raise _lacking(*_core.extension.undefined(readable), caller())

    def with_kernel(self, name: str, caller: Callable[[], Location | None]) -> Unit:
        if unit := self._first(lambda unit: unit.has_kernel(name), name, is_kernel=True):
            return unit
        raise _lacking("compile-error", f"none of the library's sources defines a kernel called {name}", caller())

    def _first(self, serves: Callable[[Unit], bool], readable: str, is_kernel: bool) -> Unit | None:
        for known in self._units.values():
            if isinstance(known, Unit) and serves(known):
                return known
        names = _names_in(readable)
        scores = {source: self._likelihood(source, names, is_kernel) for source in self._parts}
        failure: tuple[int, CompileError] | None = None
        for source in sorted(filter(scores.__getitem__, scores), key=scores.__getitem__, reverse=True):
            if failure and scores[source] < failure[0]:
                break
            try:
                if serves(unit := self.unit(source)):
                    return unit
            except CompileError as error:
                failure = failure or (scores[source], error)
        if failure:
            raise failure[1]
        return None

    def _likelihood(self, source: str, names: list[str], is_kernel: bool) -> int:
        """That it defines the last of these names, in the scopes before it. 0 if it cannot."""
        *scopes, name = names
        part, own = self._parts[source], code_of(source)
        whole = "\n".join(map(code_of, with_headers(source, part.include_dirs)))
        if is_kernel and "__global__" not in whole:
            return 0
        definition = re.compile(rf"\b{name}\s*\((?:[^;{{}}]|\{{\}})*\)[\s\w\\]*[{{:]")
        if name in whole and definition.search(whole):
            is_marked = re.search(rf"__global__[^;{{}}]*\b{name}\s*\(", whole) is not None
            in_scope = sum(scope in own for scope in scopes)
            return 1000 + 100 * (is_marked == is_kernel) + 10 * (definition.search(own) is not None) + in_scope
        pieces = [
            len(start or end)
            for start, end in _PASTED.findall(whole if is_kernel else own)
            if name.startswith(start) and name.endswith(end)
        ]
        is_named = re.search(rf"\b{name}\b", own) is not None or name in part.defines.values()
        return max(pieces, default=0) + is_named

    def _load(self, source: str) -> Unit:
        part = self._parts[source]
        defines = {"TORCH_EXTENSION_NAME": self._library.name} | part.defines | self._job.defines
        include_dirs = path_list([*self._job.include_dirs, *part.include_dirs])
        unit = Unit(source, path_list(self._parts), include_dirs, define_list(defines), OWN_HEADERS, part.auto_sync)
        others = [other for other in self._parts if other != source]
        while True:
            try:
                unit.load()
                return unit
            except CompileError as error:
                variable = _UNDEFINED.fullmatch(error.obstacles[0][1])
                name = _names_in(variable[1])[-1] if variable else None
                defining = re.compile(rf"^(?![ \t]*(?:extern|return)\b).*\b{name}\s*(?:[=;\[{{(]|::)", re.MULTILINE)
                other = next((other for other in others if name and defining.search(code_of(other))), None)
                if other is None:
                    raise
            others.remove(other)
            self.unit(other).share_variables()


def _names_in(readable: str) -> list[str]:
    """["ops", "Tiler", "run"] for "ops::Tiler<float>::run(int) const"."""
    bare = re.sub(r"\[abi:\w+\]|::operator\W.*", "", readable).partition("(")[0]
    while (shorter := re.sub(r"<[^<>]*>", "", bare)) != bare:
        bare = shorter
    return re.findall(r"\w+", bare.rpartition(" ")[2]) or [re.escape(readable)]


def _lacking(kind: str, message: str, where: Location | None) -> CompileError:
    file, line = where or (None, None)
    return CompileError(message, [(kind, message, file, line)])
