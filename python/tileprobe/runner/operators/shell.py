"""Runs what a test gives to `system`. Its Python scripts run in this process, where their comparisons are seen."""

import contextlib
import gc
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tileprobe._build import flush_output

_PART = re.compile(r"""((?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[<>]&|[^'"\\;&|\n])*)(&&|\|\||;|\n|\Z)""", re.DOTALL)
_QUOTED = re.compile(r"""'[^']*'|"[^"$`\\]*\"""")
_NEEDS_A_SHELL = re.compile(r"[$`()<>*?~]|^\s*(\w+=|(export|source|\.|set|if|for|while|case|exit|pushd|\{)\s)")
_DISCARDING = re.compile(r"(\s+([12]?>\s*/dev/null|2>&1))+\s*$")
_CHANGES_THE_SHELL = re.compile(r"[()]|^\s*(\w+=\S*\s*$|(export|source|\.|set|if|for|while|case|exit|pushd|cd|\{)\s)")


class Command(NamedTuple):
    text: str
    words: list[str]  # Empty if it takes a shell to say.
    is_silent: bool

    @property
    def script(self) -> list[str]:
        """The Python file that it runs, with its arguments."""
        words = self.words[1:] if self.words and re.fullmatch(r"python[\d.]*", self.words[0]) else self.words
        return words if words and words[0].endswith(".py") else []


def run(line: str, run_command: Callable[[Command], int]) -> int:
    """Gives the exit status. Each command that does more than change the folder goes to `run_command`."""
    home, status = os.getcwd(), 0
    try:
        for joint, command in _split(line):
            if (joint == "&&" and status) or (joint == "||" and not status):
                continue
            if command.words[:1] == ["cd"] and len(command.words) == 2 and os.path.isdir(command.words[1]):
                os.chdir(command.words[1])
                status = 0
            else:
                status = run_command(command)
    finally:
        with contextlib.suppress(OSError):
            os.chdir(home)
    return status


def run_outside(command: Command) -> int:
    flush_output()
    status = subprocess.call(command.text, shell=True)
    return status if status >= 0 else 128 - status


@contextlib.contextmanager
def as_a_process(command: Command) -> Iterator[None]:
    """Undoes what a script leaves behind that would have ended with it."""
    state = sys.argv, list(sys.path), os.getcwd(), sys.modules["__main__"]
    modules = set(sys.modules)
    gc.freeze()  # The search for a script's open files then passes over PyTorch's objects.
    flush_output()
    saved = os.dup(1)
    if command.is_silent:
        with open(os.devnull, "w") as nothing:
            os.dup2(nothing.fileno(), 1)
    try:
        yield
    finally:
        flush_output()
        os.dup2(saved, 1)
        os.close(saved)
        gc.unfreeze()
        for name in set(sys.modules) - modules:
            if str(vars(sys.modules[name]).get("__file__")).startswith(sys.path[0] + os.sep):
                del sys.modules[name]
        sys.argv, sys.path[:], folder, sys.modules["__main__"] = state
        os.chdir(folder)


def _split(line: str) -> list[tuple[str, Command]]:
    """Each command with what joins it to the one before. A line that is not such a chain stays whole."""
    whole = [("", Command(line, [], False))]
    commands, joint, at = [], "", 0
    while at < len(line):
        part = _PART.match(line, at)
        if part is None:
            return whole
        command = _command(part[1])
        if not command.words and _CHANGES_THE_SHELL.search(_QUOTED.sub("_", part[1])):
            return whole
        commands += [(joint, command)] if part[1].strip() else []
        joint, at = part[2], part.end()
    return commands


def _command(text: str) -> Command:
    kept = _DISCARDING.sub("", text)
    is_plain = not _NEEDS_A_SHELL.search(_QUOTED.sub("_", kept))
    is_silent = re.search(r"(?<!2)>\s*/dev/null", text[len(kept) :]) is not None
    try:
        words = shlex.split(kept) if is_plain else []
    except ValueError:  # An escaped space before a redirection.
        words = []
    return Command(text.strip(), words, is_silent)
