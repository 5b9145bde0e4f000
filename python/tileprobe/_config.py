"""Defaults for the command line, from `[tool.tileprobe]` in the nearest pyproject.toml that has it."""

import argparse
import os
import sys
from typing import Any, NoReturn

from tileprobe._parser import Parser, did_you_mean

_FILE = "pyproject.toml"
_LARGEST_MIB = 1
_PATHS = {"include_dirs", "json", "markdown", "sarif", "html", "save", "device_data"}  # Relative to the file.
_NAMES = {"-D": "define", "-I": "include"}


def words_for(given: argparse.Namespace, commands: dict[str, Parser]) -> tuple[str, list[str]]:
    """The file, and the options that it adds to a command line."""
    name = given.name
    path, table = _nearest()
    everyones = {key for command in commands.values() for key in _options_of(command)}
    tables = {command.split()[0] for command in commands}
    own: Any = table
    for word in name.split():
        own = own[word] if isinstance(own.get(word), dict) else {}
    shared = {key: value for key, value in table.items() if not (key in tables and isinstance(value, dict))}
    shared = {key: value for key, value in shared.items() if _spelt(key) not in map(_spelt, own)}
    options = _options_of(commands[name])
    groups = (group._group_actions for group in commands[name]._mutually_exclusive_groups)
    chosen = (group for group in groups if any(getattr(given, each.dest) != each.default for each in group))
    overruled = [action for group in chosen for action in group]
    words = []
    for settings, known in ((shared, everyones), (own, set(options))):
        for spelling, value in settings.items():
            key = _spelt(spelling)
            if key not in known:
                commands[name].refuse(f"{path}: [tool.tileprobe] has no option {spelling!r}{did_you_mean(key, known)}")
            if key in options and options[key] not in overruled:
                words += _words(options[key], value, path, commands[name])
    return path, words


def _spelt(key: str) -> str:
    return key.replace("_", "-")


def _options_of(command: Parser) -> dict[str, argparse.Action]:
    flags = ((flag, action) for action in command._actions for flag in action.option_strings)
    named = {_NAMES.get(flag, flag.removeprefix("--")): action for flag, action in flags}
    return {
        key: action for key, action in named.items() if not key.startswith("-") and key not in ("help", "no-config")
    }


def _words(action: argparse.Action, value: object, path: str, command: Parser) -> list[str]:
    flag = action.option_strings[-1]
    if (action.nargs == 0) != isinstance(value, bool):
        command.refuse(f"{path}: {flag} {'is true or false' if action.nargs == 0 else 'takes a value'}, not {value!r}")
    if action.nargs == 0:
        return [flag] if value else []
    if isinstance(value, dict):
        value = [f"{name}={each}" for name, each in value.items()]
    if isinstance(value, list) and action.default != []:
        value = ",".join(map(str, value))
    texts = [str(each) for each in value] if isinstance(value, list) else [str(value)]
    try:
        os.fsencode("".join(texts))  # As the words of a command line can be.
    except UnicodeEncodeError as error:
        command.refuse(f"{path}: the value of {flag} cannot be spelt in {error.encoding}; use a UTF-8 locale")
    if action.dest in _PATHS:
        texts = [text if text == "-" else os.path.join(os.path.dirname(path), text) for text in texts]
    return [f"{flag}={text}" if flag.startswith("--") else flag + text for text in texts]


def _nearest() -> tuple[str, dict[str, object]]:
    try:
        folder = os.getcwd()
    except OSError:
        return "", {}
    while True:
        path = os.path.join(folder, _FILE)
        if os.path.isfile(path) and os.access(path, os.R_OK) and (table := _table_in(path)) is not None:
            return path, table
        if folder == (folder := os.path.dirname(folder)):
            return "", {}


def _table_in(path: str) -> dict[str, object] | None:
    with open(path, "rb") as file:
        content = file.read((_LARGEST_MIB << 20) + 1)
    if len(content) > _LARGEST_MIB << 20:
        _refuse(path, f"it is larger than the limit of {_LARGEST_MIB} MiB")
    if b"tileprobe" not in content.replace(b"\0", b""):  # Most runs never pay for the parser. UTF-16 has the zeros.
        return None
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    try:
        table = tomllib.loads(content.decode("utf-8-sig")).get("tool", {}).get("tileprobe")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        _refuse(path, f"line {line} is not UTF-8, which TOML demands; save the file as UTF-8")
    except (RecursionError, MemoryError):
        _refuse(path, "it is nested too deeply")
    except (ValueError, AttributeError) as error:
        _refuse(path, str(error))
    return table if isinstance(table, dict) else None


def _refuse(path: str, cause: str) -> NoReturn:
    Parser(prog="tileprobe").refuse(f"cannot read {path}: {cause}")
