"""Runs the real `tileprobe` command on a mutant, in a fork of a process that has done the slow imports."""

import json
import os
import re
import shutil
import sys
import tempfile
import traceback
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from mutator import HAZARDS, Mutant
from source import HOST

from tileprobe import cli
from tileprobe.runner import libraries
from tileprobe.runner.job import Job

_SLOW_IMPORTS = [
    "numpy.random",
    "numpy.testing",
    "torch",
    "torch.testing",
    "torch.distributed.tensor",
    "pypto",
    "tileprobe.ascendc",
]
_SECONDS_TO_RUN = "20"


class Outcome(NamedTuple):
    status: int
    output: str
    report: dict[str, Any]
    seconds: float  # Of CPU time, which other work on the machine hardly changes.
    mib: float  # The peak of the command's largest process.


def warm_up() -> None:
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    libraries.load(_SLOW_IMPORTS, Job("", [], False, "", True, 0, 0, {}, [], []))


def fails(mutant: Mutant) -> bool:
    """Whether it compiles, and then fails its test under `run`. For a hazard, a warning is failure enough."""
    if not all(fails(half) for half in mutant.halves):
        return False
    outcome = run(mutant)
    if outcome.status == 0:
        return mutant.kind in HAZARDS and "warning" in outcome.output
    if mutant.target == HOST and re.search(r"^/\S+:\d+: ", outcome.output, re.MULTILINE):  # The compiler's complaint.
        return False
    errors = re.findall(r"^([\w.]*(?:Error|Exception))\b", outcome.output, re.MULTILINE)
    return outcome.status == 1 and all(error.endswith(("AssertionError", "KernelError")) for error in errors)


def run(mutant: Mutant) -> Outcome:
    return _command(mutant, ["run", mutant.target, "--timeout", _SECONDS_TO_RUN])


def debug(mutant: Mutant, flags: list[str]) -> Outcome:
    return _command(mutant, ["debug", mutant.target, "--json", "../report.json", *flags])


def _command(mutant: Mutant, words: list[str]) -> Outcome:
    """The folder gives nothing away. Its name stays the same, so that `debug` finds what `run` has compiled."""
    scratch = Path(tempfile.gettempdir(), f"tileprobe-bench-{os.getpid()}")
    folder, output, report = (scratch / name for name in ("op", "output", "report.json"))
    scratch.mkdir(0o700)
    try:
        mutant.write(folder)
        sys.stdout.flush()
        if (child := os.fork()) == 0:
            _become_command(words, folder, output)
        _, status, usage = os.wait4(child, 0)
        return Outcome(
            seconds=usage.ru_utime + usage.ru_stime,
            status=os.waitstatus_to_exitcode(status),
            output=output.read_text(errors="replace"),
            report=json.loads(report.read_text()) if report.exists() else {"verdict": "no report"},
            mib=usage.ru_maxrss / 1024,
        )
    finally:
        shutil.rmtree(scratch)


def _become_command(words: list[str], folder: Path, output: Path) -> NoReturn:
    status = 2
    try:
        os.chdir(folder)
        descriptor = os.open(output, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        os.dup2(descriptor, 1)
        os.dup2(descriptor, 2)
        status = cli.main(words)
    except SystemExit as ending:  # How the worker of `run` ends.
        status = int(ending.code or 0)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(status)
