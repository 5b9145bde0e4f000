"""Who is told what happens to the test."""

import faulthandler
from collections.abc import Callable, Sequence
from typing import Any

from tileprobe.base import frames
from tileprobe.runner import errors
from tileprobe.runner.cases import Roll
from tileprobe.runner.clock import Clock
from tileprobe.runner.mailbox import STOP_SIGNAL, Mailbox, Slot
from tileprobe.runner.output import complain


class Witness:
    """What `run` needs to know, which is little. `debug` has the Recorder."""

    diagnoses = False

    def __init__(self, mailbox: Mailbox, clock: Clock) -> None:
        self.clock = clock
        self.mailbox = mailbox
        self.refusal: str | None = None
        self.saw_exception = False
        self.subject = "the test"
        self.operator_calls: list[object] = []
        self.roll: Roll | None = None  # Under `debug`.
        self.failure_listeners: list[Callable[[str, frames.Location | None], None]] = []  # Told by `debug` alone.
        self.stale_files: list[Sequence[Any]] = []  # Findings that no trial could mend, so they are added last.

    def log_crashes(self) -> None:
        """Has Python's stack written down at a crash, and at the stop signal even where no Python code can run."""
        stack_log = self.mailbox.open_log(Slot.STACK)
        faulthandler.register(STOP_SIGNAL, stack_log, all_threads=False, chain=True)
        faulthandler.enable(stack_log, all_threads=False)

    def enter(self, subject: str) -> None:
        """Names what runs from now on, for the case that it never ends."""
        self.subject = subject
        self.mailbox.post(Slot.STAGE, subject)

    def remark(self, sentence: str) -> None:
        """Says why the target stopped, where no report will."""
        if not self.diagnoses:
            complain(sentence)

    def raised(self, error: BaseException) -> None:
        """A script, or one test of a suite, ended with this exception."""
        self.saw_exception = True
        refusal = next(filter(errors.is_refusal, errors.chain(error)), None)
        if refusal and not self.refusal:
            self.refusal = f"{frames.prefix(frames.location_of_error(refusal))}{refusal}"

    def failed(self, reason: str, where: frames.Location | None = None) -> None:
        """The test failed a check of its own."""

    def offer(self, arrays: frames.NamedArrays) -> None:
        """The golden of a failed check may be among these."""

    def blocked(self, obstacle: errors.Obstacle) -> None:
        """The test could not get as far as its checks."""

    def assume(self, assumption: str) -> None:
        """We chose something that the user did not say."""
