"""Flags, refusals and where the report goes."""

import importlib.metadata
import os
import pty
import subprocess
import sys

import pytest


def imported_by(*arguments, cwd):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "tileprobe", *arguments], cwd=cwd, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_each_command_imports_only_what_it_needs(tmp_path):
    (tmp_path / "a.csv").write_text("1,2,3\n")
    (tmp_path / "test.py").write_text("")
    assert not imported_by("--help", cwd=tmp_path) & {"numpy", "tileprobe._core"}
    assert "numpy" not in imported_by("compare", "a.csv", "a.csv", cwd=tmp_path)
    assert not imported_by("run", "test.py", cwd=tmp_path) & {"numpy", "torch"}


def test_version(cli):
    assert cli("--version").stdout == f"tileprobe {importlib.metadata.version('tileprobe')}\n"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "required"),
        ("debug", "TARGET"),
        ("debug absent.py", "absent.py does not exist"),
        ("run absent.py::test_it", "absent.py does not exist"),
        ("debug notes.txt", "is not a Python script"),
        ("debug empty", "neither a source with a main function nor a Python test"),
        ("debug kernel.cpp", "has no main function"),
        ("debug test.py --json absent/report.json", "its folder does not exist"),
        ("debug test.py --json empty", "it is a folder"),
        ("debug test.py --soc Pentium", "Pentium"),
        ("debug test.py --seed -1", "whole number"),
        ("debug test.py --timeout nan", "number of seconds"),
        ("debug test.py --golden out", "OUTPUT=FILE"),
        ("debug test.py -D 1=2", "NAME=VALUE"),
        ("debug test.py -D A=2", "for native sources"),
        ("debug test.py extra", "unrecognized"),
    ],
)
def test_a_wrong_call_gets_one_sentence(cli, tmp_path, words, cause):
    (tmp_path / "test.py").write_text("print('ran')")
    (tmp_path / "notes.txt").write_text("words")
    (tmp_path / "kernel.cpp").write_text("void kernel() {}")
    (tmp_path / "empty").mkdir()
    result = cli(*words.split())
    assert (result.status, result.stdout, result.report) == (2, "", None)
    assert cause in result.stderr
    assert result.stderr.count("\n") == 1


def test_json_on_stdout_sends_the_tests_output_to_stderr(cli, tmp_path):
    (tmp_path / "test.py").write_text("import os\nprint('from Python')\nos.write(1, b'from C')\n")
    result = cli("debug", "test.py", "--json", "-")
    assert (result.status, result.report["verdict"], result.report["launches"]) == (3, "inconclusive", 0)
    assert result.stderr == "from Python\nfrom C"


@pytest.mark.parametrize(("no_colour", "coloured"), [("", True), ("1", False)])
def test_colour_is_for_a_terminal_that_wants_it(cli, command, tmp_path, no_colour, coloured):
    (tmp_path / "a.csv").write_text("1,2,3\n")
    assert "\x1b" not in cli("compare", "a.csv", "a.csv").stdout
    ours, theirs = pty.openpty()
    environment = os.environ | {"NO_COLOR": no_colour, "TERM": "xterm"}
    subprocess.run([command, "compare", "a.csv", "a.csv"], cwd=tmp_path, stdout=theirs, env=environment, check=True)
    assert (b"\x1b[" in os.read(ours, 4096)) == coloured
    os.close(ours)
    os.close(theirs)


def test_the_report_never_replaces_an_input(cli, tmp_path):
    (tmp_path / "a.txt").write_text("[1, 2]")
    result = cli("compare", "a.txt", "a.txt", "--json", "./a.txt")
    assert (result.status, (tmp_path / "a.txt").read_text()) == (2, "[1, 2]")
    assert "overwritten" in result.stderr
