"""What the worker leaves for the supervisor. It is kept in files, so that it outlives a crash of the worker."""

import enum
import os
import signal

from tileprobe import _core
from tileprobe.base.wording import printable

# Asks the worker to say where the test is, and to conclude. Tests have their own uses for SIGALRM and SIGUSR1.
STOP_SIGNAL = signal.SIGRTMIN + 3


class Slot(enum.Enum):
    REPORT = "report"  # The final report, as JSON.
    PROVISIONAL = "provisional"  # The report so far.
    FACTS = "facts"  # What goes with the final report, as JSON.
    REFUSAL = "refusal"  # The sentence that goes with exit status 2.
    STAGE = "stage"  # What the worker is busy with, where no Python line tells.
    CONCLUDING = "concluding"  # Present once the test has ended.
    LAUNCHES = "launches"  # One byte for each launch.
    STACK = "stack"  # What faulthandler wrote at a crash or at the stop signal.


class Mailbox:
    def __init__(self, folder: str) -> None:
        self.folder = folder

    def post(self, slot: Slot, text: str) -> None:
        _core.write_file(self._path(slot), printable(text))

    def open_log(self, slot: Slot) -> int:
        """A descriptor that appends to the slot."""
        return os.open(self._path(slot), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)

    def read(self, slot: Slot) -> str | None:
        try:
            with open(self._path(slot), encoding="utf-8", errors="replace") as file:
                return file.read()
        except FileNotFoundError:
            return None

    def _path(self, slot: Slot) -> str:
        return os.path.join(self.folder, slot.value)
