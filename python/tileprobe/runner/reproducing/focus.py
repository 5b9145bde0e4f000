"""Narrows a suite down to the one case that is to be varied."""

from typing import NamedTuple

from tileprobe.runner import cases
from tileprobe.runner.inquiry import Inquiry
from tileprobe.runner.trial import Case, Trial


class Focus(NamedTuple):
    case: Case | None  # None for a script.
    trial: Trial  # Runs it alone.


def focus_of(inquiry: Inquiry) -> Focus:
    """The smallest case that fails, or else the largest."""
    job, suite = inquiry.job, inquiry.first.facts.cases
    if not suite:
        return Focus(None, Trial())
    case = next(iter(cases.failures(suite)), None) or max(suite, key=lambda each: each.elements)
    if job.target.endswith("]"):  # The id would change with the parameters.
        job = job._replace(target=job.target[: job.target.index("[", job.target.find("::"))])
        (whole,) = inquiry.run_all([Trial(job=job)])
        case = next((each for each in whole.facts.cases if each.traits == case.traits), case)
    return Focus(case, Trial(job=job, only=(case.key,)))
