"""Runs the test once more, to hold each launch against what a real device dumped."""

from tileprobe import _core
from tileprobe.runner.inquiry import Inquiry
from tileprobe.runner.trial import Trial

_MOST_SECONDS = 3600.0  # The dumps set the time, not the first run.


def check(inquiry: Inquiry, path: str) -> None:
    inquiry.begin("checking the device's data")
    alone = inquiry.report
    inquiry.publish(_core.onboard.with_device_check(alone, None))
    checks: list[_core.onboard.DeviceCheck] = []
    trial = Trial(
        before=lambda: checks.append(_core.onboard.DeviceCheck(path, alone)),
        after=lambda: checks[0].report().to_json(folder=""),  # Absolute paths, which the rerunner maps back.
        timeout=_MOST_SECONDS,
    )
    (outcome,) = inquiry.run_all([trial])
    if outcome.answer:
        inquiry.publish(_core.onboard.with_device_check(alone, _core.Report.from_json(outcome.answer)))
