"""Shrinks a failing test or a bundle, writes the result into a new folder, and runs that once more."""

import contextlib
import itertools
import os
import shutil
import tempfile
from typing import NamedTuple

from tileprobe import _core
from tileprobe.runner.inquiry import Inquiry, OutOfTime
from tileprobe.runner.job import NATIVE_SUFFIXES
from tileprobe.runner.reproducing import replaying
from tileprobe.runner.reproducing.subjects import BUNDLE_NAME, PythonTest, SavedLaunch, Subject, working_in
from tileprobe.runner.trial import Outcome, Trial

_CUT_NAME = "cut.bundle"
_LEAST_RESERVE = 5.0  # Seconds, for writing the result and running it.
_RESERVE_IN_RUNS = 3
_LEAST_PATIENCE = 20.0
_PATIENCE_IN_RUNS = 4


class _Run(NamedTuple):
    values: list[int]
    outcome: Outcome  # Its answer is the run's extent.
    bundle: str


def reduce(inquiry: Inquiry, folder: str) -> None:
    if inquiry.first.report.verdict == "pass" or not inquiry.first.facts.launches:
        inquiry.publish(_core.bundle.with_remark(inquiry.report, False, "There is nothing to reduce."))
        return
    try:
        _Reducer(inquiry, _subject_of(inquiry), folder).run()
    except (OutOfTime, KeyboardInterrupt):
        inquiry.publish(_core.bundle.with_remark(inquiry.report, False, "The reduction was cut short."))


def _subject_of(inquiry: Inquiry) -> Subject:
    """A native program has no names to vary, so its launch is what shrinks."""
    if inquiry.job.program:
        return SavedLaunch(inquiry, inquiry.job.target)
    if not inquiry.job.target.endswith(NATIVE_SUFFIXES) and inquiry.first.facts.sources:
        return PythonTest(inquiry)
    path = os.path.join(inquiry.scratch, "whole.bundle")
    (outcome,) = inquiry.run_all([Trial(save=path)])
    if not outcome.facts.saved:
        raise _core.InputError(f"cannot reduce it: {outcome.facts.unsaved or outcome.report.summary}")
    return SavedLaunch(inquiry, path)


class _Reducer:
    def __init__(self, inquiry: Inquiry, subject: Subject, folder: str) -> None:
        self._inquiry = inquiry
        self._subject = subject
        self._folder = folder
        self._records = inquiry.first.facts.needs_recording
        self._bundles = (os.path.join(inquiry.scratch, f"{number}.bundle") for number in itertools.count())
        inquiry.begin("diagnosing")
        values, bundle = [knob.value for knob in subject.knobs], next(self._bundles)
        (outcome,) = inquiry.run_all([self._measured(subject.trial(values, bundle))])
        self._first = self._best = _Run(values, outcome, bundle)

    def run(self) -> None:
        first = self._first.outcome
        if first.report.verdict == "pass" or first.answer is None:
            remark = f"It could not be reduced, since a second run ends otherwise: {first.report.summary}"
            self._inquiry.publish(_core.bundle.with_remark(self._inquiry.report, False, remark))
            return
        self._inquiry.publish(first.report)
        self._inquiry.begin("shrinking")
        try:
            _core.bundle.shrink(self._first.values, self._attempt)
        except OutOfTime:
            self._finish()
            raise
        except KeyboardInterrupt:
            self._write()
            raise
        self._finish()

    def _measured(self, trial: Trial) -> Trial:
        return trial._replace(record=self._records, after=_core.bundle.extent)

    def _keeps_failure(self, outcome: Outcome) -> bool:
        """A failure that the checks explained must not turn into one that they explain only in part."""
        is_explained = self._records or not outcome.facts.needs_recording
        return is_explained and _core.bundle.keeps_failure(self._first.outcome.report, outcome.report)

    def _attempt(self, candidates: list[list[int]]) -> int | None:
        bundles = [next(self._bundles) for _ in candidates]
        with contextlib.closing(self._inquiry.rerunner.run_all(map(self._in_time, candidates, bundles))) as outcomes:
            for position, run in enumerate(map(_Run, candidates, outcomes, bundles)):
                if self._keeps_failure(run.outcome) and self._is_smaller(run):
                    self._best = run
                    return position
                with contextlib.suppress(FileNotFoundError):
                    os.remove(run.bundle)
        return None

    def _in_time(self, values: list[int], bundle: str) -> Trial:
        seconds = self._best.outcome.seconds
        spare = self._inquiry.rerunner.seconds_left() - _LEAST_RESERVE - _RESERVE_IN_RUNS * seconds
        if spare <= 0:
            raise OutOfTime
        patience = _LEAST_PATIENCE + _PATIENCE_IN_RUNS * seconds
        return self._measured(self._subject.trial(values, bundle))._replace(timeout=min(spare, patience))

    def _is_smaller(self, run: _Run) -> bool:
        extent, least = run.outcome.answer, self._best.outcome.answer
        knobs = zip(self._subject.knobs, run.values, self._best.values, strict=True)
        is_shorter = all(knob.is_count for knob, value, best in knobs if value != best)
        return extent is not None and (extent < least or (extent == least and is_shorter))

    def _finish(self) -> None:
        self._write()
        self._inquiry.begin("running what was written")
        trial, home, _ = self._subject.written(self._folder)
        with working_in(home):
            (again,) = self._inquiry.run_all([self._measured(trial)])
        if not self._keeps_failure(again):
            remark = f"What was written ends otherwise, so it may lack a file: {again.report.summary}"
            self._inquiry.publish(_core.bundle.with_remark(self._inquiry.report, False, remark))
            return
        self._publish(again.report, is_verified=True)
        self._cut(again.report)

    def _write(self) -> None:
        """The folder appears whole or not at all."""
        try:
            with tempfile.TemporaryDirectory(prefix=".tileprobe-", dir=os.path.dirname(self._folder)) as staging:
                os.mkdir(folder := os.path.join(staging, "new"))
                self._subject.write(self._best.values, folder)
                if os.path.exists(self._best.bundle):
                    shutil.copyfile(self._best.bundle, os.path.join(folder, BUNDLE_NAME))
                os.rename(folder, self._folder)
        except OSError as error:
            raise _core.InputError(f"cannot write {self._folder}: {error.strerror}") from None
        self._publish(self._best.outcome.report, is_verified=False)

    def _cut(self, report: _core.Report) -> None:
        whole, path = os.path.join(self._folder, BUNDLE_NAME), os.path.join(self._folder, _CUT_NAME)
        if not (os.path.exists(whole) and replaying.Bundle.read(whole).is_graph):
            return
        self._inquiry.begin("cutting the graph")
        launch, draft = SavedLaunch(self._inquiry, whole), next(self._bundles)
        if not (sentence := launch.cut(report, draft)):
            return
        (outcome,) = self._inquiry.run_all([launch.replay(draft)._replace(record=True)])
        cut = replaying.Bundle.read(draft)
        if _core.bundle.keeps_failure(report, outcome.report):
            sentence += ". Held against the same value in fp64, it fails in the same way"
        else:
            cut.drop_goldens()
            sentence += ". Only the reference can judge that value; replay --out writes it"
        cut.write(path)
        self._publish(report, is_verified=True, cut=sentence)

    def _publish(self, report: _core.Report, is_verified: bool, cut: str = "") -> None:
        def shown(name: str) -> str:
            path = os.path.join(self._folder, name)
            return os.path.relpath(path) if os.path.exists(path) else ""

        pairs = zip(self._subject.knobs, self._best.values, strict=True)
        changes = [(knob.name, knob.value, value) for knob, value in pairs if value != knob.value]
        extents = self._first.outcome.answer, self._best.outcome.answer
        command = self._subject.written(self._folder)[2]
        self._inquiry.publish(
            _core.bundle.with_reduction(
                report, changes, *extents, command, shown(BUNDLE_NAME), is_verified, shown(_CUT_NAME), cut
            )
        )
