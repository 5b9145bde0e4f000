"""`tileprobe doctor`: what to rule out before a kernel is suspected."""

import argparse
import json
import os
import sys

from tileprobe import _core
from tileprobe.doctor import builds, hardware, host, known_answers
from tileprobe.doctor.check import Check
from tileprobe.runner.output import ReportOutput, show, wants_colour

_COLOURS = {"ok": 32, "skipped": 2, "warning": 33, "failed": 31}


def examine(arguments: argparse.Namespace) -> int:
    folder = arguments.folder
    if not os.path.isdir(folder):
        raise _core.InputError(f"{folder} is not a folder")
    output = ReportOutput(arguments, [])
    checks = [*host.checks(), *known_answers.checks(), *builds.checks(folder), *hardware.checks()]
    text = json.dumps({"schema": 1, "checks": [check._asdict() for check in checks]}, indent=2)
    if "json" in output.files:
        _core.write_file(output.files["json"], text + "\n")
    show(text if output.takes_stdout else "\n".join(map(_lines, checks)))
    return int(any(check.status == "failed" for check in checks))


def _lines(check: Check) -> str:
    status = f"{check.status:8}"
    if wants_colour(sys.stdout):
        status = f"\x1b[{_COLOURS[check.status]}m{status}\x1b[0m"
    lines = [_core.printable(line) for line in (*check.detail.splitlines(), *check.advice.splitlines())]
    return f"{status} {check.name:14} " + ("\n" + " " * 24).join(lines)
