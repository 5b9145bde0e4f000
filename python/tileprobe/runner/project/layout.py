"""Works out what a native project consists of, and in which order and folders its parts run."""

import os
import re
from typing import NamedTuple

from tileprobe import _core
from tileprobe.runner.job import Job
from tileprobe.runner.project import chip, cmake, recipe, sources
from tileprobe.runner.project.files import list_folder, read_text


class Script(NamedTuple):
    path: str  # Relative to the project, as is `folder`.
    arguments: list[str] | None  # None where they must be inferred.
    folder: str


class Project(NamedTuple):
    folder: str
    in_place: bool  # A lone source runs where the command was called, as any program would.
    build: sources.Build
    generators: list[Script]
    main_arguments: list[str]
    main_folder: str
    verifiers: list[Script]
    scenario: str | None
    assumptions: list[str]


def find(target: str, job: Job) -> Project | None:
    """The project in this folder, or around this source. None if no main function goes with it."""
    given = None if os.path.isdir(target) else os.path.abspath(target)
    folder = _folder_around(given) if given else os.path.abspath(target)
    chip.require_ours(folder, job.defines)
    book = recipe.read(folder, job.defines)
    settings = book.settings() | job.defines
    reader = cmake.Reader(folder, settings)
    build = sources.from_cmake(reader, given, [step.program for step in book.programs])
    defines = {name: value for name, value in job.defines.items() if not build or name not in reader.consulted}
    build = build or sources.from_folder(folder, given)
    if build is None:
        return None
    include_dirs = [*map(_include_dir, job.include_dirs), *build.include_dirs]
    build = build._replace(include_dirs=include_dirs, defines=build.defines | defines)

    variables = book.variables_for(reader.variables)
    followed = book.follow(job.defines)
    generators = _scripts(folder, book, recipe.GENERATOR, variables)
    verifiers = _scripts(folder, book, recipe.VERIFIER, variables)
    in_place = given is not None and not generators and not verifiers
    calls = [step for step in book.programs if step.program in reader.executables or not reader.executables]
    main = calls[0] if calls and not in_place else None
    return Project(
        folder=folder,
        in_place=in_place,
        build=build,
        generators=generators,
        main_arguments=job.arguments or (main and _arguments(main, variables)) or [],
        main_folder=main.folder if main else _main_folder(build, generators),
        verifiers=verifiers,
        scenario=next((v for name, v in (build.defines | reader.variables).items() if _is_scenario(name, v)), None),
        assumptions=[
            *(f"{name}: {value}, as in {book.source}" for name, value in settings.items() if name not in job.defines),
            *followed,
        ],
    )


def _folder_around(source: str) -> str:
    folder = os.path.dirname(source)
    if os.path.basename(folder) == "src" and _find_scripts(os.path.dirname(folder), recipe.GENERATOR):
        return os.path.dirname(folder)
    return folder


def _include_dir(path: str) -> str:
    if not os.path.isdir(path):
        raise _core.InputError(f"-I {path}: there is no such folder")
    return os.path.abspath(path)


def _is_scenario(name: str, value: str) -> bool:
    return name.upper().startswith("SCENARIO") and value.isdigit()


def _arguments(step: recipe.Step, variables: dict[str, str]) -> list[str] | None:
    words = [recipe.substitute(word, variables) for word in step.arguments]
    return None if None in words else [word for word in words if word]


def _scripts(folder: str, book: recipe.Recipe, kind: re.Pattern[str], variables: dict[str, str]) -> list[Script]:
    steps = [step for step in book.scripts if kind.fullmatch(os.path.basename(step.program))]
    if steps:
        return [Script(step.program, _arguments(step, variables), step.folder) for step in steps]
    known = [*book.scripts, *book.programs]
    return [
        Script(path, None, known[0].folder if known else _folder_for(read_text(os.path.join(folder, path))))
        for path in _find_scripts(folder, kind)[:1]
    ]


def _find_scripts(folder: str, kind: re.Pattern[str]) -> list[str]:
    """The usual names first. Beside the sources only those count, as any folder may hold a check_this.py."""
    found = [
        os.path.relpath(path, folder)
        for place in ("scripts", "script", "")
        for path in list_folder(os.path.join(folder, place))
        if kind.fullmatch(name := os.path.basename(path))
        and (place or re.search("data|golden|input|result|verify", name))
    ]
    return sorted(found, key=lambda path: os.path.basename(path) not in ("gen_data.py", "verify_result.py"))


def _folder_for(code: str) -> str:
    """One level down for code that looks for its data one level up."""
    return "build" if re.search(r"""["']\.\./(input|output)""", code) and "__file__" not in code else "."


def _main_folder(build: sources.Build, generators: list[Script]) -> str:
    own = _folder_for(sources.code_of(build.sources[0]))
    shared = generators[0].folder if generators and generators[0].arguments is not None else "."
    return own if own != "." else shared
