"""`tileprobe doctor`, and the finish of the command line."""

import os
import subprocess

import pytest

from tileprobe.cli import _parser
from tileprobe.doctor import builds, hardware


def test_the_doctor_runs_a_kernel_in_each_language(cli):
    result = cli("doctor", "--json", "-")
    statuses = {check["name"]: check["status"] for check in result.report["checks"]}
    assert result.status == 0
    assert {statuses[name] for name in ("Ascend C", "PyPTO", "pl", "compiler", "SIMD", "cache")} == {"ok"}
    assert statuses["hardware"] == "skipped"


def test_a_missing_compiler_fails(cli):
    result = cli("doctor", env={"TILEPROBE_CXX": "no-such-compiler"})
    failed = [line for line in result.stdout.splitlines() if line.startswith("failed")]
    assert result.status == 1 and len(failed) == 2 and "no-such-compiler" in failed[0] and "\x1b" not in result.stdout


def test_a_build_output_that_is_older_than_its_source_is_named(tmp_path):
    ages = {"a/CMakeLists.txt": 1, "a/k.cpp": 5, "a/h.cpp": 2, "a/build/lib.so": 3, "a/build/k.cpp.o": 3}
    ages |= {"a/build/h.cpp.o": 3, "b/setup.py": 1, "b/k.cpp": 1, "b/build/made.cpp": 9, "b/ops.so": 2}
    for name, time in ages.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (time, time))
    (check,) = builds.checks(str(tmp_path))
    assert check.status == "warning"
    assert check.detail.replace(f"{tmp_path}/", "").splitlines() == [
        "a/build/k.cpp.o is older than a/k.cpp",
        "a/build/lib.so is older than a/k.cpp",
    ]


def test_the_vendors_tools_are_reported_where_they_are_installed(tmp_path, monkeypatch):
    (tmp_path / "version.info").write_text("Version=9.1.0\n")
    for tool in ("npu-smi", "asys"):
        (tmp_path / tool).write_text('#!/bin/sh\necho "910B $1"\n')
        (tmp_path / tool).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("ASCEND_HOME_PATH", str(tmp_path))
    cann, smi, test = hardware.checks()
    assert cann.detail.startswith("9.1.0") and smi.detail == "910B info" and "asys diagnose" in test.advice


def test_every_command_shows_examples():
    assert [name for name, command in _parser()[1].items() if f"tileprobe {name}" not in (command.epilog or "")] == []


@pytest.mark.parametrize(
    ("words", "hint"),
    [("debug t.py --no-pach", "--no-patch"), ("debug t.py --device=x", "--device-data"), ("comprae a b", "compare")],
)
def test_a_mistyped_word_gets_a_suggestion(cli, words, hint):
    result = cli(*words.split())
    assert result.status == 2 and f"did you mean {hint}?" in result.stderr


def test_bash_completes_commands_and_options(cli):
    ask = 'COMP_WORDS=({}); COMP_CWORD={}; _shtab_tileprobe; echo "${{COMPREPLY[@]}}"\n'
    script = cli("completion", "bash").stdout + ask.format("tileprobe doc", 1) + ask.format("tileprobe debug --sar", 2)
    assert subprocess.run(["bash"], input=script, capture_output=True, text=True).stdout.split() == [
        "doctor",
        "--sarif",
    ]
