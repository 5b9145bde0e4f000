"""Runs the test with reductions of the `pl` dialect reading their padding, as its documents say that they do."""

import functools

from tileprobe import _core
from tileprobe.runner import patches
from tileprobe.runner.inquiry import Inquiry
from tileprobe.runner.trial import Trial

_MOST_LINES = 8  # That are tried by themselves.


def find_hazards(inquiry: Inquiry) -> bool:
    """Publishes them. Gives whether they are all that is wrong, and then seeks their patch too."""
    inquiry.begin("reading the padding")
    first, reading = inquiry.first.report, inquiry.job._replace(padding="read")
    (failure,) = inquiry.run_all([Trial(job=reading)])
    if not _core.padding.fails_anew(first, failure.report):
        return False
    suspects = _core.Report.from_json(inquiry.first.facts.padding)
    lines = _core.padding.lines_of(suspects)
    culprits = list(range(len(lines)))
    if 1 < len(lines) <= _MOST_LINES:
        alone = inquiry.run_all(Trial(before=functools.partial(_core.padding.choose, True, [line])) for line in lines)
        culprits = [i for i in culprits if _core.padding.fails_anew(first, alone[i].report)] or culprits
    inquiry.publish(_core.padding.with_hazards(inquiry.report, suspects, culprits, failure.report))
    if first.verdict != "pass":
        return False
    if inquiry.job.patch:
        inquiry.rerunner.job = reading  # Under the other, the test passes without any patch.
        patches.search(inquiry)
    return True
