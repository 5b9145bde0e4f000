"""Runs the test with each source edit that follows from the report, until one passes."""

import contextlib
import itertools
import os
from collections.abc import Iterator

from tileprobe import _core
from tileprobe.runner.inquiry import Inquiry, OutOfTime
from tileprobe.runner.trial import Outcome, Trial

_SECONDS = 20.0
_LEAST_TRIALS = 3  # However slow the test is.
_MOST_FAULTS = 3
_TRIALS_AFTER_PROGRESS = 2  # One edit that mends everything is better than two.
_PATIENCE_IN_RUNS = 3  # An edit may make a loop endless.
_SECONDS_TO_COMPILE = 4.0


def search(inquiry: Inquiry) -> None:
    """Publishes the report with its patch, if one is found."""
    inquiry.begin("trying patches")
    target = os.path.abspath(inquiry.job.target.partition("::")[0])
    repairs = _core.RepairSearch(inquiry.report, inquiry.first.passed, target)
    if report := _mend(inquiry, repairs, inquiry.rerunner.seconds_spent() + _SECONDS, _MOST_FAULTS):
        inquiry.publish(report)


def _mend(inquiry: Inquiry, repairs: _core.RepairSearch, deadline: float, faults: int) -> _core.Report | None:
    progress: tuple[int, Outcome] | None = None
    start = 0
    while repairs.has(start) and (start < _LEAST_TRIALS or inquiry.rerunner.seconds_spent() < deadline):
        with contextlib.closing(inquiry.rerunner.run_all(_trials(inquiry, repairs, start))) as outcomes:
            for index, outcome in enumerate(outcomes, start):
                start = index + 1
                effect = repairs.judge(outcome.report, outcome.passed)
                if effect is _core.RepairEffect.CURE:
                    return repairs.conclude(index)
                if not inquiry.rerunner.has_time():
                    raise OutOfTime
                if effect is _core.RepairEffect.PROGRESS and faults > 1:
                    progress = progress or (index, outcome)
                is_late = start >= _LEAST_TRIALS and inquiry.rerunner.seconds_spent() > deadline
                if is_late or (progress and index >= progress[0] + _TRIALS_AFTER_PROGRESS):
                    break
        if progress and inquiry.rerunner.seconds_spent() < deadline:
            halfway = (inquiry.rerunner.seconds_spent() + deadline) / 2
            if report := _mend(inquiry, _after(inquiry, repairs, *progress), halfway, faults - 1):
                return report
        progress = None
    return None


def _after(inquiry: Inquiry, repairs: _core.RepairSearch, index: int, outcome: Outcome) -> _core.RepairSearch:
    if outcome.facts.needs_recording:
        (outcome,) = inquiry.run_all([Trial(edits=_edits(repairs, index), record=True)])
    return repairs.after(index, outcome.report)


def _trials(inquiry: Inquiry, repairs: _core.RepairSearch, start: int) -> Iterator[Trial]:
    patience = _SECONDS_TO_COMPILE + _PATIENCE_IN_RUNS * inquiry.first.seconds
    for index in itertools.takewhile(repairs.has, itertools.count(start)):
        yield Trial(edits=_edits(repairs, index), timeout=patience)


def _edits(repairs: _core.RepairSearch, index: int) -> dict[str, str]:
    return {os.fsdecode(path): text.decode(errors="surrogateescape") for path, text in repairs.edits(index).items()}
