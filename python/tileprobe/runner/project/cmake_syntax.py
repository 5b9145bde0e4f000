"""The words of CMake's language: commands, variable references, conditions and generator expressions."""

import operator
import os
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from tileprobe import _core
from tileprobe.runner.project.files import read_text

Lookup = Callable[[str], str | None]


class Word(NamedTuple):
    text: str
    quoted: bool


class Command(NamedTuple):
    name: str
    words: list[Word]


_TOKEN = re.compile(
    r"""\#\[(?P<fence>=*)\[.*?\](?P=fence)\] | \#[^\n]*
      | \[(?P<bars>=*)\[(?P<bracketed>.*?)\](?P=bars)\]
      | "(?P<quoted>(?:[^"\\]|\\.)*)"
      | (?P<bare>[()] | (?:[^\s()\#"\\] | \\. | "[^"\n]*")+)""",
    re.VERBOSE | re.DOTALL,
)
_REFERENCE = re.compile(r"\$(ENV)?\{([^${}]*)\}")
_GENERATOR = re.compile(r"\$<([^<>]*)>")
_DEEPEST = 32
_LARGEST_MIB = 4
_MOST_EXPANDED = 1 << 20

_ORDER = {"EQUAL": operator.eq, "LESS": operator.lt, "GREATER": operator.gt}
_ORDER |= {"LESS_EQUAL": operator.le, "GREATER_EQUAL": operator.ge}
_KINDS: dict[str, Callable[[str], Any]] = {
    "": float,
    "STR": str,
    "VERSION_": lambda text: [int(part) for part in re.findall(r"\d+", text)],
}
_RELATIONS = {prefix + name: (kind, holds) for prefix, kind in _KINDS.items() for name, holds in _ORDER.items()}
_FILE_TESTS = {"EXISTS": os.path.exists, "IS_DIRECTORY": os.path.isdir, "IS_ABSOLUTE": os.path.isabs}


def read(path: str) -> list[Command]:
    """No commands if there is no such file."""
    text = read_text(path)
    if len(text) > _LARGEST_MIB << 20:
        raise _core.InputError(f"cannot read {path}: it is larger than the limit of {_LARGEST_MIB} MiB")
    if "\0" in text:
        raise _core.InputError(f"cannot read {path}: it holds a zero byte, so it is not text")
    return _parse(text)


def _parse(text: str) -> list[Command]:
    commands: list[Command] = []
    depth = 0
    name = ""
    for token in _TOKEN.finditer(text):
        bare, quoted = token["bare"], token["quoted"] if token["bracketed"] is None else token["bracketed"]
        if bare is None and quoted is None:
            continue
        if depth == 0:
            if bare == "(":
                commands.append(Command(name.lower(), []))
                depth = 1
            name = bare or ""
            continue
        depth += (bare == "(") - (bare == ")")
        if depth:
            commands[-1].words.append(Word(re.sub(r'\\([\\" ()#])', r"\1", bare or quoted), bare is None))
    return commands


def expand(words: list[Word], lookup: Lookup) -> list[Word]:
    """Replaces each ${NAME}, and splits the lists that are not quoted."""
    room = _MOST_EXPANDED

    def value_of(match: re.Match[str]) -> str:
        nonlocal room
        value = (os.getenv if match[1] else lookup)(match[2]) or ""
        if (room := room - len(value)) < 0:
            raise _core.InputError(f"a command of CMakeLists.txt expands to more than {_MOST_EXPANDED} characters")
        return value

    expanded = []
    for text, quoted in words:
        text = _innermost_first(_REFERENCE, value_of, text)
        expanded += [Word(text, True)] if quoted else [Word(part, False) for part in text.split(";") if part]
    return expanded


def references(words: list[Word]) -> list[str]:
    return [match[2] for word in words for match in _REFERENCE.finditer(word.text) if not match[1]]


def generate(values: list[str]) -> list[str]:
    """Evaluates the generator expressions, each of which may span several values."""
    return [value for value in _innermost_first(_GENERATOR, _generated, ";".join(values)).split(";") if value]


def first_match(pattern: str, text: str) -> str | None:
    """A pattern that Python cannot read matches nothing."""
    try:
        found = re.search(pattern, text)
    except (re.error, OverflowError, RecursionError):
        return None
    return found[0] if found else None


def is_true(text: str) -> bool:
    return not (text.upper() in ("", "0", "OFF", "NO", "FALSE", "N", "IGNORE") or text.endswith("NOTFOUND"))


def holds(words: list[Word], lookup: Lookup) -> bool:
    """The value of an if()'s arguments. What cannot be understood is false."""
    flat: list[list[Word]] = [[]]
    for word in words:
        if word == ("(", False):
            flat.append([])
        elif word == (")", False) and len(flat) > 1:
            inner = _joined(flat.pop(), lookup)
            flat[-1].append(Word(str(int(inner)), False))
        else:
            flat[-1].append(word)
    return _joined(flat[0], lookup)


def _innermost_first(pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str], text: str) -> str:
    for _ in range(_DEEPEST):
        text, count = pattern.subn(replace, text)
        if not count:
            break
    return text


def _generated(match: re.Match[str]) -> str:
    name, _, rest = match[1].partition(":")
    parts = rest.split(",")
    if name in ("1", "BUILD_INTERFACE"):
        return rest
    if name == "IF" and len(parts) == 3:
        return parts[1 if parts[0] == "1" else 2]
    truths = {
        "COMPILE_LANGUAGE": True,
        "BOOL": is_true(rest),
        "NOT": rest == "0",
        "AND": "0" not in parts,
        "OR": "1" in parts,
        "STREQUAL": parts[0] == parts[-1],
        "EQUAL": parts[0] == parts[-1],
    }
    return str(int(truths[name])) if name in truths else ""


def _joined(words: list[Word], lookup: Lookup) -> bool:
    """CMake gives AND and OR the same rank, and takes them from left to right."""
    result, joint, start = True, "AND", 0
    for end, word in enumerate([*words, Word("AND", False)]):
        if word in (("AND", False), ("OR", False)):
            term = _term(words[start:end], lookup)
            result = result and term if joint == "AND" else result or term
            joint, start = word.text, end + 1
    return result


def _term(words: list[Word], lookup: Lookup) -> bool:
    negations = next((index for index, word in enumerate(words) if word != ("NOT", False)), 0)
    return _test(words[negations:], lookup) != (negations % 2 == 1)


def _test(words: list[Word], lookup: Lookup) -> bool:
    def value(word: Word) -> str:
        return word.text if word.quoted or (found := lookup(word.text)) is None else found

    match [word.text for word in words]:
        case [text]:
            constant = text.upper() in ("ON", "YES", "TRUE", "Y") or text.isdigit()
            return is_true(text if constant else "" if words[0].quoted else lookup(text) or "")
        case ["DEFINED", name]:
            return name[4:-1] in os.environ if name.startswith("ENV{") else lookup(name) is not None
        case [test, path] if test in _FILE_TESTS:
            return _FILE_TESTS[test](path)
        case [_, "IN_LIST", name]:
            return value(words[0]) in (lookup(name) or "").split(";")
        case [_, "MATCHES", pattern]:
            return first_match(pattern, value(words[0])) is not None
        case [_, relation, _] if relation in _RELATIONS:
            kind, related = _RELATIONS[relation]
            try:
                return bool(related(kind(value(words[0])), kind(value(words[2]))))
            except ValueError:
                return False
    return False
