"""The parsers that are written in Python read or refuse any text. The C++ ones have libFuzzer targets."""

import contextlib
import random

import pytest

from tileprobe import _core
from tileprobe.runner.operators import shell
from tileprobe.runner.project import cmake, recipe

ROUNDS = 1000
COMMANDS = """if elseif else endif foreach endforeach set unset option project list string file include message
    add_subdirectory aux_source_directory add_executable add_library pybind11_add_module set_target_properties
    target_link_libraries target_sources target_compile_definitions include_directories function endfunction""".split()  # noqa: SIM905
CMAKE_WORDS = [
    *("A", "B", "1", "0.5", '""', '"a;b"', "${A}", "${${B}}", "x${A}", "${", "$ENV{A}", "[[a]]", "[=[", "#", "\\", '"'),
    *("(", ")", "NOT", "AND", "OR", "DEFINED", "EXISTS", "MATCHES", "IN_LIST", "LESS", "VERSION_LESS", "STREQUAL"),
    *("CACHE", "FORCE", "APPEND", "REMOVE_ITEM", "REGEX MATCH", "GLOB", "GLOB_RECURSE", "IN LISTS", "FATAL_ERROR"),
    *("SHARED", "PROPERTIES", "OUTPUT_NAME", "$<IF:1,a,b>", "$<BOOL:", ">", "*.cpp", "[", "a{99999999999}", "\0", "层"),
    *(".", "CMakeLists.txt"),
]
SHELL_WORDS = [
    *("python3", "gen_data.py", "verify.py", "./demo", "cmake", "-DA=$B", "-D", "A=1", "B=${A:-2}", "$A", "${", "cd"),
    *("build", "..", "&&", "||", ";", "|", "\n", "\\\n", "\\", "'", '"', "'a b'", "(", ")", "$(", "`", "```", "#", ">"),
    *("2>&1", "> /dev/null", "if", "then", "fi", "for", "in", "do", "done", "export", "-m", "=", "\0", "层"),
]


def words(choices, draw, most):
    return "".join(draw.choice(choices) + draw.choice([" ", " ", " ", ""]) for _ in range(draw.randrange(most)))


def read_cmake(folder, draw):
    lines = [f"{draw.choice(COMMANDS)}({words(CMAKE_WORDS, draw, 6)})" for _ in range(draw.randrange(12))]
    (folder / "CMakeLists.txt").write_text("\n".join(lines), encoding="utf-8")
    reader = cmake.Reader(str(folder), {})
    return [reader.program(name) for name in reader.executables]


def read_recipe(folder, draw):
    for name in ("gen_data.py", "verify.py"):
        (folder / name).touch()
    (folder / draw.choice(["run.sh", "README.md"])).write_text(words(SHELL_WORDS, draw, 30), encoding="utf-8")
    found = recipe.read(str(folder))
    found.follow({"A": "2"})
    return found.variables_for(found.settings())


def read_command_line(_folder, draw):
    commands = []
    shell.run(words(SHELL_WORDS, draw, 12).replace("\0", ""), lambda command: commands.append(command) or 0)
    return commands


@pytest.mark.parametrize("read", [read_cmake, read_recipe, read_command_line])
def test_any_text_is_read_or_refused(tmp_path, read):
    fruitful = 0
    for seed in range(ROUNDS):
        with contextlib.suppress(_core.InputError):
            fruitful += bool(read(tmp_path, random.Random(seed)))
    assert fruitful > ROUNDS / 100


@pytest.mark.parametrize("use", ["if(a MATCHES {})\nendif()", "string(REGEX MATCH {} found a)"])
def test_a_pattern_that_python_cannot_read_matches_nothing(tmp_path, use):
    (tmp_path / "CMakeLists.txt").write_text(use.format("a{99999999999}") + "\nadd_executable(demo a.cpp)")
    assert cmake.Reader(str(tmp_path), {}).executables == ["demo"]


def test_a_zero_byte_is_refused(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text("file(GLOB all a\0/*)")
    with pytest.raises(_core.InputError, match="zero byte"):
        cmake.Reader(str(tmp_path), {})


def test_a_command_that_shlex_cannot_split_is_left_to_the_shell():
    commands = []
    shell.run("echo a\\ 2>&1", lambda command: commands.append(command) or 0)
    assert commands == [("echo a\\ 2>&1", [], False)]
