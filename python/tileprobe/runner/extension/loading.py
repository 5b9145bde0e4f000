"""Stands in for the loading of a project's library: by its path, by an import, or by torch.utils.cpp_extension."""

import os
import re
import types
from importlib.machinery import ModuleSpec, PathFinder
from typing import TYPE_CHECKING, Any

from tileprobe import _core
from tileprobe.base import frames
from tileprobe.base.frames import Location
from tileprobe.base.patching import Invocation
from tileprobe.runner.extension import binaries, discovery
from tileprobe.runner.extension.discovery import Library
from tileprobe.runner.extension.observed import Observed
from tileprobe.runner.extension.outputs import Outputs
from tileprobe.runner.job import Job
from tileprobe.runner.output import complain
from tileprobe.runner.project import cmake, sources
from tileprobe.runner.witness import Witness

if TYPE_CHECKING:
    from tileprobe.runner.extension.services import Services

__tracebackhide__ = True

_NO_SUCH_OPERATOR = re.compile(r"'_OpNamespace' '\w+' object has no attribute '(\w+)'")


class Loader:
    def __init__(self, witness: Witness, job: Job, folder: str) -> None:
        self._witness = witness
        self._job = job._replace(include_dirs=[*map(os.path.abspath, job.include_dirs)])
        self._folder = folder
        self._outputs = Outputs(witness)
        self._loaded: dict[tuple[str, str], Services] = {}
        self._last_load: tuple[str, Location | None] | None = None
        self._pretended: list[Library] = []
        self._expected: list[Library] = []
        witness.failure_listeners.append(self._explain)

    def has_sources(self) -> bool:
        return bool(self._near(None))

    def prepare(self) -> None:
        """For a test that may look for the file before it loads it."""
        self._expected = [library for library in self._near(None) if library.registering]
        for library in self._expected:
            if library.name and not library.was_built() and library not in self._pretended:
                self._pretended.append(library)
                binaries.pretend_built(library, os.path.join(self._witness.mailbox.folder, "unbuilt"))

    def load_library(self, given: str, caller: types.FrameType) -> bool:
        """False if it is none of the project's."""
        path, where = os.path.abspath(given), frames.location_of_call(caller)
        libraries = self._near(caller, os.path.dirname(path))
        library = next((each for each in libraries if each.is_called(path)), None)
        if library is None:
            library = self._meant_by(path, libraries, where)
        elif os.path.dirname(given):
            self._check_file(library, path, where)
        else:
            self._check_build(library, where)
        if library is not None:
            self._last_load = path, where
            self._load(library)
        return library is not None

    def import_built(self, spec: ModuleSpec, caller: types.FrameType) -> types.ModuleType | None:
        """In place of a module's file that the import has found."""
        name, path = spec.name.rpartition(".")[2], os.path.abspath(spec.origin or "")
        library = next((each for each in self._near(caller, os.path.dirname(path)) if name in each.modules), None)
        if library is None:
            return None
        self._check_file(library, path, frames.location_of_call(caller))
        return self._module(library, name)

    def find_spec(self, name: str, importer: types.FrameType) -> ModuleSpec | None:
        """For an import that has found nothing: a module that the project builds, or a package that it installs."""
        libraries, last = self._near(importer), name.rpartition(".")[2]
        if library := next((each for each in libraries if last in each.modules), None):
            return ModuleSpec(name, _ModuleLoader(self, library, frames.location_of_call(importer)))  # type: ignore[arg-type]
        if "." not in name and (folder := discovery.package_folder(name, libraries)):
            self.prepare()
            return PathFinder.find_spec(name, [folder])
        return None

    def import_unbuilt(self, library: Library, name: str, where: Location | None) -> types.ModuleType:
        self._check_build(library, where)
        return self._module(library, name.rpartition(".")[2])

    def load_sources(self, call: Invocation) -> Any:
        given = dict(zip(("name", "sources", "extra_cflags"), call.arguments, strict=False)) | call.keywords
        files = [given["sources"]] if isinstance(given["sources"], str | os.PathLike) else given["sources"]
        target = cmake.Target([*map(os.path.abspath, files)], given.get("extra_include_paths") or [])
        target.options = given.get("extra_cflags") or []
        if not discovery.is_for_ascend(target.sources):
            return call.proceed()
        library = Library(given["name"], os.path.dirname(target.sources[0]), "", (sources.build_of(target),))
        return self._load(library).modules.get(library.name)

    def _near(self, caller: types.FrameType | None, *folders: str) -> list[Library]:
        callers = (os.path.dirname(os.path.abspath(frame.f_code.co_filename)) for frame in frames.on_stack(caller)[:1])
        places = dict.fromkeys(place for place in (*folders, *callers, self._folder) if frames.is_users(place + os.sep))
        return [library for place in places for library in discovery.near(place, self._job.defines)]

    def _meant_by(self, path: str, libraries: list[Library], where: Location | None) -> Library | None:
        """For a file that the project does not build under that name."""
        library = next((each for each in libraries if each.registering), None)
        if library is None or not (path.startswith(library.root + os.sep) or not os.path.exists(path)):
            return None
        if library.name and not os.path.exists(path):
            raise self._missing(f"{path} is missing, and the project builds {library.file_name}", where)
        if library.name and library.built_files():
            self._found(binaries.wrong_library(path, library, where))
        else:
            self._check_file(library, path, where)
        return library

    def _check_file(self, library: Library, path: str, where: Location | None) -> None:
        if library in self._pretended or not (os.path.isfile(path) or library.was_built()):
            self._witness.assume(f"{os.path.basename(path)} has not been built, and runs from its sources")
        elif os.path.isfile(path):
            self._found(binaries.staleness(path, library, where))
        elif built := library.built_files():
            raise self._missing(f"{path} is missing, and the build has left the library at {built[0]}", where)
        else:
            raise self._missing(binaries.absence(library), where)

    def _check_build(self, library: Library, where: Location | None) -> None:
        """For a test that leaves it to the system to find the file."""
        expected = os.path.join(library.output_folder, library.file_name)
        self._check_file(library, next(iter(library.built_files()), expected), where)

    def _missing(self, reason: str, where: Location | None) -> OSError:
        self._expected = []
        self._witness.blocked(("build", reason, where))
        error = OSError(reason)
        vars(error)["is_recorded"] = True
        return error

    def _found(self, fault: Observed | None) -> None:
        if fault and fault not in self._witness.stale_files:
            self._witness.stale_files.append(fault)
            if not self._witness.diagnoses:
                complain(f"warning: {frames.prefix(fault.location)}{fault.message} [{fault.cause}]")

    def _load(self, library: Library) -> "Services":
        from tileprobe.runner.extension.services import Services

        key = library.root, library.name
        if key not in self._loaded:
            services = Services(library, self._job, self._witness, self._outputs)
            services.register()
            self._loaded[key] = services
        return self._loaded[key]

    def _module(self, library: Library, name: str) -> types.ModuleType:
        modules = self._load(library).modules
        if name not in modules:
            raise _core.InputError(f"no PYBIND11_MODULE of {name} was compiled; it may need a -D")
        return modules[name]

    def _explain(self, reason: str, where: Location | None) -> None:
        """A test that fails for want of its library says so in words of its own."""
        unloaded = [each for each in self._expected if (each.root, each.name) not in self._loaded]
        self._expected = []
        operator = _NO_SUCH_OPERATOR.search(reason)
        for library in (each for each in unloaded if each not in self._pretended):
            if not library.built_files():
                if library.was_built() and (operator or not self._last_load):
                    self._witness.blocked(("build", binaries.absence(library), where))
            elif operator and self._last_load and any(operator[1] in sources.code_of(s) for s in library.registering):
                self._found(binaries.wrong_library(self._last_load[0], library, self._last_load[1]))


class _ModuleLoader:
    def __init__(self, loader: Loader, library: Library, where: Location | None) -> None:
        self._loader = loader
        self._library = library
        self._where = where

    def create_module(self, spec: ModuleSpec) -> types.ModuleType:
        return self._loader.import_unbuilt(self._library, spec.name, self._where)

    def exec_module(self, module: types.ModuleType) -> None:
        """Its constructors have run."""
