"""Which sources make up a program, and how they are compiled."""

import functools
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from tileprobe import _core
from tileprobe.runner.job import NATIVE_SUFFIXES
from tileprobe.runner.project import cmake
from tileprobe.runner.project.files import list_folder, read_text

_PLACES = ("", "src", "op_kernel", "kernel", "kernels")
_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_MAIN = re.compile(r"\b(?:int|int32_t|auto)\s+main\s*\(")
# Only what starts in the first column: methods and the like are indented.
_DEFINITION = re.compile(r"^(?![\s#]|static\b|inline\b)[^;{}=\n]{0,200}?\b(\w+)\s*\([^;{}()]*\)\s*\{", re.MULTILINE)
_INCLUDE = re.compile(r'#\s*include\s*"([^"]+)"')


class Build(NamedTuple):
    sources: list[str]  # The one with main is first.
    include_dirs: list[str]
    defines: dict[str, str]
    auto_sync: bool = True


@functools.cache
def code_of(source: str) -> str:
    return _COMMENT.sub(lambda found: found[1] or " ", read_text(source))


def has_main(source: str) -> bool:
    return _MAIN.search(code_of(source)) is not None


def from_cmake(reader: cmake.Reader, given: str | None, preferred: list[str]) -> Build | None:
    """The executable that holds the given source, else one of those named, else the first. None if there is none."""
    builds = [build_of(reader.program(name)) for name in sorted(reader.executables, key=lambda n: n not in preferred)]
    builds = [build for build in builds if build.sources]
    if given is None or not builds:
        return next(iter(builds), None)
    if holder := next((build for build in builds if given in build.sources), None):
        return holder
    # An edited copy, say, takes the place of the source that defines the same things.
    first = builds[0]
    others = [source for source in first.sources if not _defined(source) & _defined(given)]
    if len(others) == len(first.sources) and not has_main(given):
        return None
    return first._replace(sources=sorted([given, *others], key=lambda source: not has_main(source)))


def from_folder(folder: str, given: str | None) -> Build | None:
    """A source with main, and those near it that define what it calls. None if there is no main."""
    nearby = [
        path for place in _PLACES for path in list_folder(os.path.join(folder, place)) if path.endswith(NATIVE_SUFFIXES)
    ]
    mains = [given] if given and has_main(given) else list(filter(has_main, nearby))
    if len(mains) > 1:
        raise _core.InputError(f"{_names(mains)} each have a main function; give the one to run")
    if not mains:
        return None
    sources = _with_callees(mains[0], [path for path in nearby if not has_main(path)], given)
    return Build(sources, _header_folders(folder), {}) if given in (None, *sources) else None


def build_of(target: cmake.Target) -> Build:
    defines, include_dirs, auto_sync = {}, list(target.include_dirs), True
    for option in (word for text in target.options for word in _options_in(text)):
        if option.startswith("-D"):
            name, equals, value = option[2:].partition("=")
            defines[name] = value if equals else "1"
        elif option.startswith("-I"):
            include_dirs.append(option[2:])
        elif switch := re.fullmatch(r"--(?:cce-)?auto-sync(?:=(\w+))?", option):
            auto_sync = switch[1] not in ("off", "false")
    # Flags for the vendor's own libraries would change the C++ library under ours.
    defines = {name: value for name, value in defines.items() if name and not name.startswith("_GLIBCXX")}
    sources = [source for source in dict.fromkeys(target.sources) if source.endswith(NATIVE_SUFFIXES)]
    sources.sort(key=lambda source: not has_main(source))
    return Build(sources, list(filter(os.path.isdir, dict.fromkeys(include_dirs))), defines, auto_sync)


def _options_in(text: str) -> list[str]:
    if text.startswith("-I") and os.path.isdir(text[2:]):  # Windows names a copied folder "add - Copy".
        return [text]
    return re.split(r"\s+(?=-)", text.removeprefix("SHELL:"))


def _header_folders(folder: str) -> list[str]:
    return list(filter(os.path.isdir, [folder, os.path.join(folder, "include"), os.path.join(folder, "inc")]))


@functools.cache
def _defined(source: str) -> set[str]:
    return set(_DEFINITION.findall(code_of(source)))


def with_headers(source: str, include_dirs: Sequence[str] = ()) -> list[str]:
    files = [source]
    for file in files:
        for name in _INCLUDE.findall(code_of(file)):
            places = [os.path.dirname(file), *include_dirs, *_header_folders(os.path.dirname(source))]
            paths = (os.path.normpath(os.path.join(place, name)) for place in places)
            if (path := next(filter(os.path.isfile, paths), None)) and path not in files:
                files.append(path)
    return files


def _undefined(sources: list[str]) -> set[str]:
    """The functions that these sources or their headers declare, and do not define."""
    files = [file for source in sources for file in with_headers(source)]
    declaration = re.compile(
        r"^[ \t]*(?!return\b|else\b)\w[\w:<>*&\" \t]*[\s*&](\w+)\s*\([^;{}()]*\)\s*;", re.MULTILINE
    )
    declared = {name for file in files for name in declaration.findall(code_of(file))}
    launched = {name for file in files for name in re.findall(r"ACLRT_LAUNCH_KERNEL\((\w+)", code_of(file))}
    return (declared | launched).difference(*map(_defined, files))


def _with_callees(main: str, candidates: list[str], given: str | None) -> list[str]:
    sources = [main]
    candidates = [path for path in candidates if path not in with_headers(main)]
    while True:
        providers = ([path for path in candidates if name in _defined(path)] for name in sorted(_undefined(sources)))
        found = next(filter(None, providers), None)
        if found is None:
            return sources
        if len(found) > 1 and given not in found:
            raise _core.InputError(f"{_names(found)} define the same function; give the one to use as the target")
        sources.append(given if given and given in found else found[0])
        candidates = [path for path in candidates if path not in found]


def _names(paths: list[str]) -> str:
    return " and ".join(map(os.path.basename, paths))
