"""Reads from a CMakeLists.txt what its programs are made of. Runs nothing, and skips the commands it does not know."""

import glob
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from tileprobe import _core
from tileprobe.runner.project import chip
from tileprobe.runner.project import cmake_syntax as syntax

# What the simulator is, in the words of the vendor's projects.
_OUR_SETTINGS = {chip.SETTING: chip.OURS, "RUN_MODE": "cpu"}
# A check of the vendor's toolkit, which we stand in for, may fail without harm.
_ABOUT_THE_HOST = re.compile(r"EXISTS|IS_DIRECTORY|ENV\{|^TARGET$|^COMMAND$|ASCEND|CANN|SOC_|_FOUND|CMAKE_(?!ASC_ARCH)")
_KEYWORDS = {"PRIVATE", "PUBLIC", "INTERFACE", "SHARED", "STATIC", "OBJECT", "MODULE", "SYSTEM", "BEFORE", "AFTER"}
_OPENERS = ("if", "foreach", "while", "function", "macro")
_MOST_STEPS = 100_000
_DEEPEST = 32


@dataclass
class Target:
    sources: list[str] = field(default_factory=list)
    include_dirs: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)  # Definitions too, as -DNAME=VALUE.
    libraries: list[str] = field(default_factory=list)


@dataclass
class SharedLibrary:
    name: str  # Of its file, without the prefix and the suffix.
    folder: str  # Where the build puts it, if the project says.
    is_module: bool  # Its file has no "lib" before the name.


class Reader:
    def __init__(self, folder: str, settings: dict[str, str]) -> None:
        """`settings` are cache variables, as given by -D."""
        self.variables = {"CMAKE_SOURCE_DIR": folder, "PROJECT_SOURCE_DIR": folder, **_OUR_SETTINGS, **settings}
        self.consulted: set[str] = set()
        self.executables: list[str] = []
        self.shared_libraries: dict[str, SharedLibrary] = {}
        self._targets: dict[str, Target] = {}
        self._everywhere = Target()
        self._computed: set[str] = set()  # Words of skipped commands, any of which may be a variable that they set.
        self._folder = folder
        self._steps = 0
        self._depth = 0
        self._read_folder(folder)

    def program(self, name: str) -> Target:
        """The executable with all the libraries that it links."""
        whole = Target()
        parts = [self._everywhere, self._targets[name]]
        for part in parts:
            whole.sources += part.sources
            whole.include_dirs += part.include_dirs
            whole.options += part.options
            whole.libraries += (new := [library for library in part.libraries if library not in whole.libraries])
            parts += [self._targets[library] for library in new if library in self._targets]
        return whole

    def parts_of(self, name: str) -> dict[str, Target]:
        """A library, and the project's others that it links."""
        return {part: self._targets[part] for part in (name, *self.program(name).libraries) if part in self._targets}

    def _lookup(self, name: str) -> str | None:
        self.consulted.add(name)
        return self.variables.get(name)

    def _read_folder(self, folder: str) -> None:
        outer, self._folder = self._folder, folder
        self.variables["CMAKE_CURRENT_SOURCE_DIR"] = folder
        self._read_file(os.path.join(folder, "CMakeLists.txt"))
        self._folder = self.variables["CMAKE_CURRENT_SOURCE_DIR"] = outer

    def _read_file(self, path: str) -> None:
        if os.path.isfile(path):
            outer = self.variables.get("CMAKE_CURRENT_LIST_DIR", "")
            self.variables["CMAKE_CURRENT_LIST_DIR"] = os.path.dirname(path)
            self._run(syntax.read(path), guards=[])
            self.variables["CMAKE_CURRENT_LIST_DIR"] = outer

    def _run(self, commands: list[syntax.Command], guards: list[syntax.Word]) -> None:
        self._depth += 1
        index = 0
        while index < len(commands):
            self._steps += 1
            if self._steps > _MOST_STEPS or self._depth > _DEEPEST:
                raise _core.InputError(f"CMakeLists.txt runs over {_MOST_STEPS} commands or nests over {_DEEPEST} deep")
            if commands[index].name in _OPENERS:
                end = _end_of_block(commands, index)
                self._run_block(commands[index:end], guards)
                index = end
            else:
                self._run_command(commands[index], guards)
            index += 1
        self._depth -= 1

    def _run_block(self, block: list[syntax.Command], guards: list[syntax.Word]) -> None:
        if block[0].name == "foreach" and (values := self._values(block[0])):
            items = values[1:]
            if items[:2] == ["IN", "LISTS"]:
                items = [item for name in items[2:] for item in (self._lookup(name) or "").split(";")]
            for self.variables[values[0]] in (item for item in items if item not in ("", "IN", "ITEMS")):
                self._steps += 1  # An empty body takes time too.
                self._run(block[1:], guards)
        elif block[0].name == "if":
            for head, *body in _branches(block):
                guards = guards + head.words
                if head.name == "else" or syntax.holds(syntax.expand(head.words, self._lookup), self._lookup):
                    self._run(body, guards)
                    break

    def _values(self, command: syntax.Command) -> list[str]:
        return [word.text for word in syntax.expand(command.words, self._lookup)]

    def _run_command(self, command: syntax.Command, guards: list[syntax.Word]) -> None:
        values = self._values(command)
        if command.name == "message" and values[:1] == ["FATAL_ERROR"]:
            self._object("".join(values[1:]), guards)
        elif not (self._assign(command.name, values) or self._describe(command, values)):
            self._computed.update(values)

    def _object(self, message: str, guards: list[syntax.Word]) -> None:
        names = [word.text for word in guards if not word.quoted] + syntax.references(guards)
        if any(
            _ABOUT_THE_HOST.search(name) or (name in self._computed and name not in self.variables) for name in names
        ):
            return
        unset = next((name for name in names if name not in self.variables and name in message.split()), None)
        advice = f"; give it with -D {unset}=VALUE" if unset else ""
        raise _core.InputError(f'CMakeLists.txt stops with "{" ".join(message.split())}"{advice}')

    def _assign(self, command: str, values: list[str]) -> bool:
        """The commands that set variables or read other files."""
        match command, values:
            case "set", [name, *items] if "CACHE" in items:
                if "FORCE" in items or self._lookup(name) is None:
                    self.variables[name] = ";".join(items[: items.index("CACHE")])
            case ("set", [name]) | ("unset", [name, *_]):
                self.variables.pop(name, None)
            case "set", [name, *items]:
                self.variables[name] = ";".join(item for item in items if item != "PARENT_SCOPE")
            case "option", [name, _, *default]:
                self.variables.setdefault(name, default[0] if default else "OFF")
            case "project", [name, *_]:
                self.variables["PROJECT_NAME"] = name
            case "list", ["APPEND", name, *items]:
                self.variables[name] = ";".join(filter(None, [self._lookup(name), *items]))
            case "list", ["REMOVE_ITEM", name, *items]:
                self.variables[name] = ";".join(i for i in (self._lookup(name) or "").split(";") if i not in items)
            case "string", ["REGEX", "MATCH", pattern, name, *text]:
                self.variables[name] = syntax.first_match(pattern, "".join(text)) or ""
            case "file", ["GLOB" | "GLOB_RECURSE" as how, name, *patterns]:
                self.variables[name] = self._glob(patterns, recurse=how == "GLOB_RECURSE")
            case "aux_source_directory", [folder, name]:
                self.variables[name] = self._glob([f"{folder}/*.cpp", f"{folder}/*.cc"], recurse=False)
            case "include", [file, *_]:
                self._read_file(self._path(file))
            case "add_subdirectory", [folder, *_]:
                self._read_folder(self._path(folder))
            case _:
                return False
        return True

    def _describe(self, command: syntax.Command, values: list[str]) -> bool:
        """The commands that add to a target, or to all of them."""
        name = re.sub("^(target|ascendc|add)_", "", command.name.replace("pybind11_add_module", "add_library"))
        self._note_library(command.name, values)
        shapes: dict[str, tuple[str, Callable[[str], str]]] = {
            **dict.fromkeys(("executable", "library", "sources"), ("sources", self._path)),
            "include_directories": ("include_dirs", self._path),
            "compile_definitions": ("options", lambda text: "-D" + text.removeprefix("-D")),
            **dict.fromkeys(("compile_options", "definitions"), ("options", str)),
            "link_libraries": ("libraries", str),
        }
        if name not in shapes or not values:
            return False
        if name in ("executable", "library", "compile_definitions", "definitions"):
            self._require_settings(command)
        target = self._everywhere
        if command.name.startswith(("target_", "ascendc_")) or name in ("executable", "library"):
            target = self._targets.setdefault(values[0], Target())
            self.executables += values[:1] if name == "executable" else []
            values = values[1:]
        part, convert = shapes[name]
        getattr(target, part).extend(convert(value) for value in syntax.generate(values) if value not in _KEYWORDS)
        return True

    def _note_library(self, command: str, values: list[str]) -> None:
        match command, values:
            case ("pybind11_add_module", [name, *_]) | (
                "add_library" | "ascendc_library",
                [name, "SHARED" | "MODULE", *_],
            ):
                folder = self.variables.get("CMAKE_LIBRARY_OUTPUT_DIRECTORY", "")
                self.shared_libraries[name] = SharedLibrary(name, os.path.normpath(folder), command.startswith("py"))
            case "set_target_properties", [name, "PROPERTIES", *pairs] if name in self.shared_libraries:
                library, given = self.shared_libraries[name], dict(zip(pairs[::2], pairs[1::2], strict=False))
                library.name = given.get("OUTPUT_NAME", library.name).partition(".")[0]
                library.folder = os.path.normpath(given.get("LIBRARY_OUTPUT_DIRECTORY", library.folder))
                library.is_module = given.get("PREFIX") == "" or library.is_module

    def _require_settings(self, command: syntax.Command) -> None:
        """In NAME=${NAME} or kernel_${NAME}.asc, unlike in a list of flags, the value cannot be left out."""
        for name in syntax.references([word for word in command.words if not word.text.startswith("$")]):
            if name not in self.variables and name not in self._computed and not _ABOUT_THE_HOST.search(name):
                raise _core.InputError(f"CMakeLists.txt needs {name}; give it with -D {name}=VALUE")

    def _path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self._folder, name))

    def _glob(self, patterns: list[str], recurse: bool) -> str:
        found = []
        for pattern in patterns:
            folder, name = os.path.split(os.path.relpath(self._path(pattern), self._folder))
            found += glob.glob(os.path.join(folder, "**" * recurse, name), root_dir=self._folder, recursive=recurse)
        return ";".join(sorted(self._path(file) for file in found if "CMakeFiles" not in file))


def _end_of_block(commands: list[syntax.Command], start: int) -> int:
    opener, depth = commands[start].name, 0
    for index in range(start, len(commands)):
        depth += (commands[index].name == opener) - (commands[index].name == "end" + opener)
        if depth == 0:
            return index
    return len(commands)


def _branches(block: list[syntax.Command]) -> list[list[syntax.Command]]:
    """Each begins with its if(), elseif() or else()."""
    branches, depth = [block[:1]], 0
    for command in block[1:]:
        if depth == 0 and command.name in ("elseif", "else"):
            branches.append([])
        depth += (command.name == "if") - (command.name == "endif")
        branches[-1].append(command)
    return branches
