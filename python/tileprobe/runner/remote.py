"""Runs the user's test again on a cluster's workers."""

import functools
import os
import tempfile
import time
from collections.abc import Iterable
from typing import NamedTuple

from tileprobe import _core
from tileprobe.cluster.session import Session
from tileprobe.runner.clock import Clock
from tileprobe.runner.inquiry import Inquiry, OutOfTime
from tileprobe.runner.job import Job
from tileprobe.runner.rerun import Rerunner
from tileprobe.runner.trial import Facts, Outcome, Trial


class _Sent(NamedTuple):
    """An outcome that can be pickled."""

    report: str
    seconds: float
    facts: Facts
    timed_out: bool

    @staticmethod
    def of(outcome: Outcome) -> "_Sent":
        return _Sent(outcome.report.to_json(), outcome.seconds, outcome.facts, outcome.timed_out)

    def outcome(self) -> Outcome:
        return Outcome(_core.Report.from_json(self.report), self.seconds, self.facts, self.timed_out)


def run_all(session: Session, inquiry: Inquiry, trials: Iterable[Trial]) -> list[Outcome]:
    """As `Inquiry.run_all`."""
    rerunner = inquiry.rerunner
    age = time.time() - rerunner.began  # The machines' clocks may differ.
    calls = [functools.partial(_run, inquiry.job, _Sent.of(inquiry.first), age, trial) for trial in trials]

    def tick(_: int) -> None:
        if not rerunner.has_time():
            raise OutOfTime
        inquiry.progress.tick()

    return [sent.outcome() for sent in session.run(calls, tick)]


def _run(job: Job, first: _Sent, age: float, trial: Trial) -> _Sent:
    with tempfile.TemporaryDirectory(prefix="tileprobe-") as scratch:
        rerunner = Rerunner(job, first.outcome(), os.path.realpath(scratch), Clock(job.timeout), lambda: None)
        rerunner.began = time.time() - age
        return _Sent.of(rerunner.run(trial))
