"""What became of a worker, from its exit status and what it left in its mailbox."""

import signal
from typing import NamedTuple

from tileprobe import _core
from tileprobe.base import frames
from tileprobe.base.wording import printable
from tileprobe.runner.clock import Clock
from tileprobe.runner.mailbox import Mailbox, Slot
from tileprobe.runner.trial import Facts


class Ending(NamedTuple):
    status: int  # Negative for a signal.
    timed_out: bool
    clock: Clock
    letters: dict[Slot, str]

    @staticmethod
    def read(status: int, timed_out: bool, clock: Clock, mailbox: Mailbox) -> "Ending":
        letters = {slot: text for slot in Slot if (text := mailbox.read(slot)) is not None}
        return Ending(status, timed_out, clock, letters)

    def report(self) -> _core.Report:
        if Slot.REPORT in self.letters:
            return _core.Report.from_json(self.letters[Slot.REPORT])
        so_far = self.letters.get(Slot.PROVISIONAL)
        return _core.cut_short(
            _core.Report.from_json(so_far) if so_far else None,
            len(self.letters.get(Slot.LAUNCHES, "")),
            ("timeout" if self.timed_out else "exception", self.reason(), self.last_location()),
        )

    def facts(self) -> Facts:
        return Facts.from_json(self.letters.get(Slot.FACTS, "[]"))

    def last_location(self) -> frames.Location | None:
        return frames.location_in_dump(self.letters.get(Slot.STACK, ""))

    def reason(self) -> str:
        subject = printable(self.letters.get(Slot.STAGE) or "the test")
        if Slot.REFUSAL in self.letters:
            return self.letters[Slot.REFUSAL]
        if self.timed_out:
            return self.clock.overdue(subject)
        if self.status >= 0:
            return f"{subject} ended its process with exit status {self.status} before a report was made"
        return f"{subject} was killed by signal {-self.status} ({signal.strsignal(-self.status)})"
