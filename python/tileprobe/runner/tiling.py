"""Runs the test for the core's search for a fault in the host's tiling."""

import base64
import builtins
import os

from tileprobe import _core
from tileprobe.runner import cases
from tileprobe.runner.inquiry import Inquiry
from tileprobe.runner.trial import Trial

_LEAST_SECONDS = 30.0
_SECONDS_IN_RUNS = 10
_LEAST_PATIENCE = 4.0  # Seconds. A changed integer may make a loop endless.
_PATIENCE_IN_RUNS = 3
_LARGEST_DIAL = 1 << 62
_UNIT_TESTS = "/tests/ut/"


def blames_host(inquiry: Inquiry) -> bool:
    """Publishes what the search finds."""
    first = inquiry.first
    if not first.facts.compiled:
        return False
    smallest = tuple(case.key for case in cases.failures(first.facts.cases)[:1])
    # Else each fork of the test would compile them again.
    job = inquiry.job._replace(needed_sources=first.facts.compiled)

    def run(edits: dict[bytes, bytes], plan: bytes, extra: float, is_whole: bool) -> tuple[_core.Report, bool, bytes]:
        trial = Trial(
            edits={os.fsdecode(path): text.decode(errors="surrogateescape") for path, text in edits.items()},
            job=job,
            only=() if is_whole else smallest,
            timeout=_LEAST_PATIENCE + _PATIENCE_IN_RUNS * first.seconds + extra,
            before=lambda: _begin(plan),
            after=lambda: base64.b64encode(_core.tiling.end()).decode(),
        )
        (outcome,) = inquiry.run_all([trial])
        return outcome.report, outcome.passed, base64.b64decode(outcome.answer or "")

    inquiry.begin("trying the host's tiling")
    seconds = min(max(_LEAST_SECONDS, _SECONDS_IN_RUNS * first.seconds), inquiry.rerunner.seconds_left() / 3)
    files = [*first.facts.compiled, *first.facts.sources]
    if (
        first.facts.operator_calls
    ):  # The tiling is op_host's, and the integers of the test's harness would crowd it out.
        files = [file for file in files if _UNIT_TESTS not in file]
    if report := _core.tiling.trace_to_host(inquiry.report, files, inquiry.job.patch, seconds, run):
        inquiry.publish(report)
    return _core.tiling.blames_host(inquiry.report)


def _begin(plan: bytes) -> None:
    _core.tiling.begin(plan)
    vars(builtins)["_tileprobe_dial"] = _dial


def _dial(number: int, value: object) -> object:
    if not isinstance(value, int) or abs(value) > _LARGEST_DIAL:
        return value
    turned = _core.tiling.dial(number, int(value))
    return value if turned == value else turned
