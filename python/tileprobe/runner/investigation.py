"""What `debug` does after the first run: it runs the test again, until it knows the cause and a repair."""

import json

from tileprobe import _core
from tileprobe.runner import cases, device_data, experiments, padding, patches, tiling, wraps
from tileprobe.runner.inquiry import Inquiry, OutOfTime
from tileprobe.runner.job import Job
from tileprobe.runner.trial import Outcome, Trial
from tileprobe.runner.vary import sizes


def is_called_for(job: Job, first: Outcome) -> bool:
    return _needs_cause(job, first) or bool(first.facts.padding or (job.device_data and first.facts.launches))


def _needs_cause(job: Job, first: Outcome) -> bool:
    """Not for a test that never got as far as a result, unless a check caught the reason."""
    report = first.report
    is_unexplained = report.verdict == "inconclusive" and bool(first.facts.launches) and not report.has_obstacles
    # No edit of the kernel mends a pass.
    is_kernels_fault = report.verdict == "bug" and any(
        each["cause"] != "compiler-pass" for each in json.loads(report.to_json())["findings"]
    )
    return is_kernels_fault or first.facts.needs_recording or is_unexplained or bool(job.vary)


def investigate(inquiry: Inquiry) -> None:
    for name, _ in inquiry.job.vary if inquiry.first.facts.launches else ():
        sizes.value_of(name, inquiry.first.facts)  # A wrong name is refused before the search, not after it.
    try:
        _seek_cause(inquiry)
        if inquiry.job.device_data and inquiry.first.facts.launches:
            device_data.check(inquiry, inquiry.job.device_data)
    except OutOfTime:
        inquiry.publish(_core.guide.stopped_by(inquiry.report, "--timeout"))
    except KeyboardInterrupt:
        reason = "an interrupt" if inquiry.rerunner.has_time() else "--timeout"
        inquiry.publish(_core.guide.stopped_by(inquiry.report, reason))


def _seek_cause(inquiry: Inquiry) -> None:
    if inquiry.first.facts.needs_recording:
        _record(inquiry)
        if inquiry.job.save and len(inquiry.first.facts.launches) > 1:
            inquiry.save_again()
    if inquiry.first.facts.padding and padding.find_hazards(inquiry):
        return
    if not _needs_cause(inquiry.job, inquiry.first):
        return
    wraps.widen(inquiry)
    if not tiling.blames_host(inquiry) and inquiry.job.patch:
        patches.search(inquiry)
    if inquiry.job.experiments and inquiry.first.facts.launches:
        experiments.run(inquiry)


def _record(inquiry: Inquiry) -> None:
    """Of a suite, a few small failures are recorded first. If they show a fault, the others need no tape."""
    inquiry.begin("recording the test")
    first, suite = inquiry.first.report, inquiry.first.facts.cases
    recording = Trial(record=True, seeks_repairs=inquiry.first.facts.has_repaired)
    for chosen in dict.fromkeys(
        frozenset(case.key for case in choose(suite)) for choose in (cases.worth_recording, cases.failures)
    ):
        if 0 < len(chosen) < len(suite):
            (recorded,) = inquiry.run_all([recording._replace(only=tuple(chosen))])
            if report := _core.guide.with_recorded_cases(first, recorded.report):
                inquiry.publish(report)
                return
    (recorded,) = inquiry.run_all([recording])
    inquiry.publish(_core.guide.with_recording(first, recorded.report))
