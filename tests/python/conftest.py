"""Fixtures for all Python tests."""

import json
import os
import signal
import subprocess
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import pytest

COMMAND = Path(sysconfig.get_path("scripts"), "tileprobe")
SHARED = Path(__file__).resolve().parents[3] / "shared"
QUICK = ("--no-patch", "--no-experiments")
EXTENT_FLAGS = {*QUICK, "--all-experiments", "--vary"}


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str
    report: dict | None  # None if the command wrote none.


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """One cache for the whole test run, shared by its parallel workers, in place of the user's."""
    base = tmp_path_factory.getbasetemp()
    cache = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "tileprobe-cache"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TILEPROBE_CACHE", str(cache))
        patch.setenv("PYPTO_PROG_BUILD_DIR", str(base / "build_output"))  # `ir.compile` dumps its passes by default.
        yield cache


def pytest_configure():
    # A shell starts background jobs with Ctrl-C ignored, which every process that a test starts would inherit.
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def command():
    """The installed command, for a test that starts it by itself."""
    return str(COMMAND)


@pytest.fixture
def cli(tmp_path, tmp_path_factory):
    """`cli("debug", "test.py")` runs the installed command, in `tmp_path` unless `cwd=` is given.

    `debug` and `compare` are given a `--json` file, outside that folder, unless the call has its own. `env=` adds
    to the environment, and `stdin=` is text. `debug` tries no patches and no experiments, which take many runs, unless
    the call says `full=True` or has one of `EXTENT_FLAGS`.
    """

    def run(*arguments, cwd=tmp_path, env=None, stdin="", full=False):
        words = [str(argument) for argument in arguments]
        if words[:1] in (["debug"], ["compare"]) and "--json" not in words:
            words[1:1] = ["--json", str(tmp_path_factory.mktemp("report") / "report.json")]
        if words[:1] == ["debug"] and not full and EXTENT_FLAGS.isdisjoint(words):
            words[1:1] = QUICK
        done = subprocess.run(
            [COMMAND, *words],
            cwd=cwd,
            env=os.environ | {name: str(value) for name, value in (env or {}).items()},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=600,
        )
        return Result(done.returncode, done.stdout, done.stderr, _report(words, Path(cwd), done.stdout))

    return run


def _report(words, folder, stdout):
    if "--json" not in words[:-1]:
        return None
    name = words[words.index("--json") + 1]
    if name == "-":
        return json.loads(stdout) if stdout else None
    return json.loads((folder / name).read_bytes()) if (folder / name).is_file() else None


@pytest.fixture(scope="session")
def shared():
    """The folder of outside cases and data beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip(f"{SHARED} is absent")
    return SHARED
