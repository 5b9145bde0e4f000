"""Runs the test with 32 bits wherever a narrow integer of a kernel wrapped, to learn whether that is the fault."""

from tileprobe import _core
from tileprobe.runner.inquiry import Inquiry
from tileprobe.runner.trial import Outcome, Trial

_MOST_LINES = 4
_LONGEST_CHAIN = 3  # A value that is wide now may wrap at the next variable.
_PATIENCE_IN_RUNS = 3
_SECONDS_TO_COMPILE = 20.0

Line = tuple[str, int]


def widen(inquiry: Inquiry) -> None:
    """Each line is tried alone first, since another may be meant to wrap."""
    if inquiry.report.verdict not in ("bug", "inconclusive"):
        return
    wrapped = _core.guide.wrapped_lines(inquiry.report)[:_MOST_LINES]
    choices = [[line] for line in wrapped] + [wrapped] * (len(wrapped) > 1)
    best = None
    for lines in choices:
        inquiry.begin("widening narrow integers")
        outcome, lines = _run_wide(inquiry, lines, wrapped)
        report = _core.guide.with_wide_run(inquiry.report, outcome.report, lines)
        best = report if outcome.passed else best or report
        if report and outcome.passed:
            break
    if best:
        inquiry.publish(best)


def _run_wide(inquiry: Inquiry, lines: list[Line], known: list[Line]) -> tuple[Outcome, list[Line]]:
    patience = _SECONDS_TO_COMPILE + _PATIENCE_IN_RUNS * inquiry.first.seconds
    while True:
        trial = Trial(interventions={"wide_lines": lines}, timeout=patience)
        (outcome,) = inquiry.run_all([trial])
        further = [line for line in _core.guide.wrapped_lines(outcome.report) if line not in known + lines]
        if outcome.passed or not further or len(lines) >= _LONGEST_CHAIN:
            break
        lines = lines + further
    if outcome.facts.needs_recording:
        (outcome,) = inquiry.run_all([trial._replace(record=True, timeout=None)])
    return outcome, lines
