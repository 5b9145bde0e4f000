"""What the steps that follow the first run share."""

from collections.abc import Iterable

from tileprobe import _core
from tileprobe.base.progress import Progress
from tileprobe.runner.clock import MOST_MARGIN, Clock
from tileprobe.runner.job import Job
from tileprobe.runner.mailbox import Mailbox, Slot
from tileprobe.runner.rerun import Outcome, Rerunner, Trial


class OutOfTime(Exception):
    """--timeout has ended the search."""


class Inquiry:
    def __init__(self, job: Job, first: Outcome, mailbox: Mailbox, clock: Clock) -> None:
        self.job = job
        self.first = first
        self.report = first.report  # The best so far. `publish` changes it.
        self.progress = Progress()
        self.rerunner: Rerunner = Rerunner(
            job, first, mailbox.folder, clock, lambda: self.progress.tick(self.rerunner.trials)
        )
        self._mailbox = mailbox

    def begin(self, step: str) -> None:
        """Names what is being done, as "trying patches"."""
        self.progress.begin(step)

    def run_all(self, trials: Iterable[Trial]) -> list[Outcome]:
        """Raises OutOfTime rather than give an outcome that --timeout has spoiled."""
        if self.rerunner.has_time():
            outcomes = list(self.rerunner.run_all(trials))
            if self.rerunner.seconds_left() > MOST_MARGIN * 2 or not any(outcome.timed_out for outcome in outcomes):
                return outcomes
        raise OutOfTime

    @property
    def scratch(self) -> str:
        """A folder that lasts until the report has been shown."""
        return self._mailbox.folder

    def save_again(self) -> None:
        """For --save, once the cause is known: it may lie in another launch than the first run had reason to think."""
        (again,) = self.run_all([Trial(save=self.job.save, save_for=self.report)])
        if again.facts.saved:
            self._mailbox.post(Slot.FACTS, self.first.facts._replace(saved=again.facts.saved).to_json())

    def publish(self, report: _core.Report) -> None:
        """The user gets this report if nothing more comes, whether for Ctrl-C, --timeout or a crash."""
        self.report = report
        self._mailbox.post(Slot.REPORT, report.to_json())
