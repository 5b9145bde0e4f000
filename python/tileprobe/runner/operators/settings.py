"""What an operator's CMake files and its repository's configuration say about building it for the simulated chip."""

import json
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from tileprobe.runner.operators.layout import BUILD_FOLDER, UNIT_TESTS, Package, spelling
from tileprobe.runner.project import cmake_syntax
from tileprobe.runner.project.files import read_text

_SIMULATED = re.compile(r"ascend910(b|_93)", re.IGNORECASE)
_ANY_CHIP = re.compile(r"(ascend\d|kirin|mc\d)\w*", re.IGNORECASE)
_CONFIGURATION = os.path.join("scripts", "kernel", "binary_config", "ascendc_config.json")


class Settings(NamedTuple):
    suites: dict[str, dict[str, str]]  # The defines of each program of tests, by the name that it is registered with.
    test_files: set[str]  # The names of the files that the tests' build mentions.
    kernel_defines: dict[str, str]
    test_chips: list[str]  # If the tests are registered for other chips alone.
    dependencies: list[str]  # Other operators' names.
    auto_sync: bool


def read(package: Package) -> Settings:
    commands = [each for place in ("", "op_host", "op_kernel", UNIT_TESTS) for each in _commands(package, place)]
    tests = [words for name, words in commands if name in ("addoptestcase", "addopstestcase")]
    builds = [
        words
        for name, words in commands
        if (name == "add_kernel_sources" or name.endswith("_options")) and _is_for_us(words)
    ]
    options = " ".join(word for words in builds for word in words)
    switch = re.search(r"AUTO_SYNC (\w+)|auto-sync=(\w+)", options)
    lists = (re.search(r"\bDEPENDENCIES((?: [a-z]\w*)+)", " ".join(words)) for _, words in commands)
    ours = [words for words in tests if _is_for_us(words)]
    return Settings(
        suites={_suite_name(words, package): _defines(" ".join(words)) for words in ours or tests[:1]},
        test_files={os.path.basename(word) for _, words in _commands(package, UNIT_TESTS) for word in words},
        kernel_defines=_defines(options),
        test_chips=[] if ours else [word for words in tests for word in words if _ANY_CHIP.fullmatch(word)],
        dependencies=[name for found in lists if found for name in found[1].split()],
        auto_sync=cmake_syntax.is_true(switch[1] or switch[2]) if switch else _configured_auto_sync(package),
    )


def _commands(package: Package, place: str) -> Iterator[tuple[str, list[str]]]:
    """Those of every branch, since the conditions are about the vendor's build."""
    # A relative path leads the tests to their scratch copy.
    folder = os.path.relpath(os.path.join(package.folder, place), os.path.join(package.root, BUILD_FOLDER))
    variables = {"CMAKE_CURRENT_SOURCE_DIR": folder, "CMAKE_CURRENT_LIST_DIR": folder}
    for command in cmake_syntax.read(os.path.join(package.folder, place, "CMakeLists.txt")):
        words = [part for word in cmake_syntax.expand(command.words, variables.get) for part in word.text.split(";")]
        if command.name == "set" and words:
            variables[words[0]] = ";".join(words[1:1000])
        yield command.name, words


def _suite_name(words: list[str], package: Package) -> str:
    name = next((word for word in words if word != "OP_NAME"), "")
    return name if name and not _ANY_CHIP.fullmatch(name) else package.name


def _is_for_us(words: list[str]) -> bool:
    chips = [word for word in words if _ANY_CHIP.fullmatch(word)]
    return not chips or any(map(_SIMULATED.match, chips))


def _defines(options: str) -> dict[str, str]:
    found = re.findall(r"(?<!\S)-D(\w+)(?:=(\S*))?", options)
    return {name: value or "1" for name, value in found if not name.startswith("_GLIBCXX")}


def _configured_auto_sync(package: Package) -> bool:
    try:
        for entry in json.loads(read_text(os.path.join(package.root, _CONFIGURATION)) or "[]"):
            if spelling(entry["name"]) == spelling(package.name) and _is_for_us(entry.get("compute_units", [])):
                setting = entry.get("auto_sync", True)
                return bool(setting.get("ascend910b", True) if isinstance(setting, dict) else setting)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        pass  # The vendor's default stands.
    return True
