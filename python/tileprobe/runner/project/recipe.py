"""The command lines that a project's run.sh or README gives for it. They are read as data: no shell sees them."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tileprobe.runner.project.files import list_folder, read_text

GENERATOR = re.compile(r"(gen|generate|make|create|prepare)(_.*|data)?\.py|(data_?gen.*|golden)\.py", re.IGNORECASE)
VERIFIER = re.compile(r"(verify|check|compare|validate)(_.*|result)?\.py|.*_(verify|compare)\.py", re.IGNORECASE)

_SHELL_SCRIPTS = ("run.sh", "scripts/run.sh")
_LONGEST_COMMAND = 1 << 14
_VARIABLE = re.compile(r"\$(?:\{(\w+)(?::?-([^}]*))?\}|(\w+))")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_PYTHON = re.compile(r"(.*/)?python[\d.]*|\$\{?PYTHON\w*\}?")
_PREAMBLE = {"if", "then", "else", "do", "!", "{", "export", "local", "time", "env", "exec", "$", ">"}
_ABOUT_THE_TOOLKIT = re.compile(r"CMAKE_|ASCEND|RUN_MODE|SOC_VERSION")


class Step(NamedTuple):
    program: str  # A script's path in the project, or the name of the executable.
    arguments: list[str]  # May refer to shell variables.
    folder: str  # Where it runs, relative to the project.


@dataclass
class Recipe:
    source: str = ""  # The file that it comes from.
    scripts: list[Step] = field(default_factory=list)
    programs: list[Step] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    cmake_settings: dict[str, str] = field(default_factory=dict)  # May refer to shell variables.

    def settings(self) -> dict[str, str]:
        """The cache variables that it gives to cmake."""
        values = {name: substitute(value, self.variables) for name, value in self.cmake_settings.items()}
        return {name: value for name, value in values.items() if value}

    def variables_for(self, settings: dict[str, str]) -> dict[str, str]:
        """The shell variables, had the author chosen these settings."""
        passed_on = {name: _VARIABLE.fullmatch(value) for name, value in self.cmake_settings.items()}
        renamed = {
            found[1] or found[3]: settings[name] for name, found in passed_on.items() if found and name in settings
        }
        return self.variables | settings | renamed

    def follow(self, defines: dict[str, str]) -> list[str]:
        """Where it spells one number both for cmake and as a script's mode, the script gets what `defines` gives cmake.

        Says what it has changed.
        """
        changes = []
        for name, value in defines.items():
            old = self.cmake_settings.get(name, "")
            for step in self.scripts if old.isdigit() and old != value else ():
                places = [at for at in range(len(step.arguments)) if _is_mode(step.arguments[: at + 1], name, old)]
                if len(places) == 1:
                    step.arguments[places[0]] = step.arguments[places[0]].removesuffix(old) + value
                    changes.append(f"{step.program} gets {value} where {self.source} has {old}, as {name} does")
        return changes


def _is_mode(words: list[str], setting: str, value: str) -> bool:
    """Whether the last word gives that value to an option named after a word of the setting: -m for QUANT_MODE."""
    option, _, given = "=".join(words[-1:] if "=" in words[-1] else words[-2:]).partition("=")
    stem = option.lstrip("-").upper().replace("-", "_")
    return given == value and option.startswith("-") and bool(stem) and f"_{stem}" in f"_{setting.upper()}"


def read(folder: str, defines: dict[str, str] | None = None) -> Recipe:
    """From the first file that runs one of the project's scripts, or else from the first that runs anything."""
    readmes = [path for path in list_folder(folder) if os.path.basename(path).lower().startswith("readme")]
    paths = [*(os.path.join(folder, name) for name in _SHELL_SCRIPTS), *readmes]
    recipes = [_Parser(folder, path, defines or {}).recipe for path in paths]
    return next((r for r in recipes if r.scripts), None) or next((r for r in recipes if r.programs), Recipe())


def substitute(word: str, variables: dict[str, str]) -> str | None:
    """None if the value takes a shell to compute."""
    unknown = "\0"
    text = _VARIABLE.sub(lambda found: variables.get(found[1] or found[3], found[2] or unknown), word)
    return None if re.search(r"[\0`$]", text) else text


class _Parser:
    def __init__(self, project: str, path: str, defines: dict[str, str]) -> None:
        self.recipe = Recipe(source=os.path.relpath(path, project))
        self._project = project
        self._folder = "."
        self._configured = False
        self._wanted = {f"-D{name}={value}" for name, value in defines.items()}
        self._is_chosen = False  # The last cmake line is a variation that the user has asked for.
        text = read_text(path)
        blocks = re.findall(r"```[^\n]*\n(.*?)```", text, re.DOTALL) if not path.endswith(".sh") else []
        for words in _commands("\n".join(blocks) or text):
            self._take(words)

    def _take(self, words: list[str]) -> None:
        while words and (words[0] in _PREAMBLE or _ASSIGNMENT.fullmatch(words[0])):
            if (assignment := _ASSIGNMENT.fullmatch(words.pop(0))) and (value := self._value(assignment[2])):
                self.recipe.variables.setdefault(assignment[1], value)
        match words:
            case ["cd", place]:
                self._enter(place)
            case ["cmake", *options] if not self._configured and "--build" not in options:
                self._configured = True
                self._configure(options)
                self._wanted -= set(options)
            case ["cmake", *options] if "--build" not in options:
                self._is_chosen = not self._wanted.isdisjoint(options)
            case [python, *rest] if _PYTHON.fullmatch(python):
                self._add_script(rest[next((i for i, word in enumerate(rest) if word[:1] != "-"), len(rest)) :])
            case [script, *_] if script.endswith(".py"):
                self._add_script(words)
            case [program, *arguments] if program.startswith("./") and not program.endswith(".sh"):
                self.recipe.programs.append(Step(os.path.basename(program), arguments, self._folder))

    def _value(self, word: str) -> str | None:
        return substitute(word, self.recipe.variables)

    def _enter(self, place: str) -> None:
        if self._value(place) is None:  # `cd $ROOT/build`: the variable stands for the project.
            folder = os.path.normpath("." + place[len(place.partition("/")[0]) :])
        elif os.path.normpath(place) == self._folder:  # Another example in the same page.
            folder = self._folder
        else:
            folder = os.path.normpath(os.path.join(self._folder, self._value(place) or ""))
        # A path that ends at the project is the reader's way there.
        outside = folder.startswith(("..", "/", "~", "-")) or "$" in folder
        self._folder = "." if outside or os.path.basename(folder) == os.path.basename(self._project) else folder

    def _configure(self, options: list[str]) -> None:
        for option in options:
            if (setting := re.fullmatch(r"-D(\w+)(?::\w+)?=(.*)", option)) and not _ABOUT_THE_TOOLKIT.match(setting[1]):
                self.recipe.cmake_settings[setting[1]] = setting[2]

    def _add_script(self, words: list[str]) -> None:
        name = os.path.basename(words[0]) if words else ""
        if not (GENERATOR.fullmatch(name) or VERIFIER.fullmatch(name)):
            return
        given = self._value(words[0]) or words[0].partition("/")[2]
        for folder in (self._folder, ".", "build"):
            path = os.path.normpath(os.path.join(folder, given))
            if not path.startswith(("..", "/")) and os.path.isfile(os.path.join(self._project, path)):
                step = Step(path, words[1:], folder)
                # A shell script may verify several outputs; a page repeats itself with variations.
                earlier = [other for other in self.recipe.scripts if other.program == path]
                several = self.recipe.source.endswith(".sh") and VERIFIER.fullmatch(name) and step not in earlier
                if self._is_chosen and not several:
                    self.recipe.scripts = [step if other in earlier else other for other in self.recipe.scripts]
                self.recipe.scripts += [step] if several or not earlier else []
                return


def _commands(text: str) -> Iterator[list[str]]:
    for line in text.replace("\\\n", " ").splitlines():
        if len(line) > _LONGEST_COMMAND:  # Such as an embedded picture, on which shlex takes minutes.
            continue
        lexer = shlex.shlex(re.sub(r"\$\([^()]*\)|`[^`]*`", "$_", line), posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        try:
            tokens = list(lexer)
        except ValueError:  # A quote that closes on another line.
            continue
        words: list[str] = []
        redirected = False
        for token in [*tokens, ";"]:
            if token and not token.strip(";&|()"):
                yield words
                words, redirected = [], False
            elif token and not token.strip("<>&") and words:
                words = words[:-1] if words[-1] == "2" and not redirected else words
                redirected = True
            elif not redirected:
                words.append(token)
