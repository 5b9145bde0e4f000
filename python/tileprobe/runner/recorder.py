"""Hands what the test does to the diagnosis, and posts the report."""

import os
import sys
import time
from collections.abc import Callable
from types import FrameType
from typing import Any

from tileprobe import _core
from tileprobe._unsupported import UnsupportedError, on_unsupported
from tileprobe.base import frames, wording
from tileprobe.base.wording import printable
from tileprobe.runner import errors
from tileprobe.runner.clock import Clock
from tileprobe.runner.mailbox import Mailbox, Slot
from tileprobe.runner.witness import Witness

Tolerance = tuple[float, float, bool]  # rtol, atol, equal_nan

_REST_PER_SAVE = 10  # Provisional reports take at most a tenth of the time.


class Recorder(Witness):
    diagnoses = True

    def __init__(self, mailbox: Mailbox, clock: Clock, is_trial: bool) -> None:
        super().__init__(mailbox, clock)
        self.launches = 0
        self.is_trial = is_trial
        self.amend: Callable[[_core.Report], _core.Report] = lambda report: report
        self.session = _core.Session()
        # Each gets the two sides of a comparison that failed, and says whether it has found why.
        self.mismatch_listeners: list[Callable[[tuple[Any, Any], Exception | None, frames.Location | None], bool]] = []
        self._home = os.getcwd()
        self._process = os.getpid()
        self._launch_log = mailbox.open_log(Slot.LAUNCHES)
        self._launch_frames: list[FrameType] = []
        self._failure: tuple[str, frames.Location | None] | None = None
        self._obstacles: list[errors.Obstacle] = []
        self._explained: set[frames.Location | None] = set()
        self._unsaved_findings = False
        self._next_save = float("inf") if is_trial else 0.0
        _core.on_launch(self._after_launch)
        on_unsupported(self._lacks)

    def observe(
        self,
        actual: Any,
        golden: Any,
        tolerance: Tolerance,
        passed: bool | None,
        where: frames.Location | None,
        is_final: bool = False,
    ) -> None:
        """No later comparison overrules one that `is_final`."""
        self.session.observe(actual, golden, *tolerance, passed, where, is_final)

    def explain(self, where: frames.Location | None) -> None:
        """A failure at this line is not about wrong values, so it has no golden to seek."""
        self._explained.add(where)

    def raised(self, error: BaseException) -> None:
        super().raised(error)
        where = frames.location_of_error(error)
        self.failed(wording.describe(error), where)
        if where and where in self._explained:
            return
        if not errors.is_failed_check(error):
            self._obstacles += errors.obstacles(error)
            return
        # `except Exception: sys.exit(1)` hides what happened.
        causes = errors.chain(error)
        if isinstance(error, SystemExit) and not errors.is_failed_check(causes[-1]):
            self._obstacles += errors.obstacles(causes[-1])
        failing = [frame for cause in reversed(causes) for frame, _ in frames.in_traceback(cause)]
        self.offer(frames.arrays_in(failing + self._launch_frames))

    def failed(self, reason: str, where: frames.Location | None = None) -> None:
        self._failure = self._failure or (printable(reason), where)
        for listener in self.failure_listeners:
            listener(reason, where)

    def offer(self, arrays: frames.NamedArrays) -> None:
        if self.launched:
            self.session.seek_golden(arrays)

    def blocked(self, obstacle: errors.Obstacle) -> None:
        kind, message, where = obstacle
        self._failure = self._failure or (printable(message), where)
        self._obstacles.append((kind, printable(message), where))

    def assume(self, assumption: str) -> None:
        _core.add_assumption(printable(assumption))

    def compare_with_file(self, output: str, golden: str) -> None:
        try:
            self.session.compare_with_file(output, golden)
        except _core.InputError:
            if self._failure is None:  # A test that stopped early has its own reason for the missing output.
                raise

    @property
    def launched(self) -> bool:
        return self.launches > 0

    @property
    def passed(self) -> bool:
        return self._failure is None

    def needs_recording(self) -> bool:
        return self.session.needs_recording(self.passed)

    def conclude(self, slot: Slot = Slot.REPORT) -> _core.Report:
        failure, where = self._failure or (None, None)
        report = self.amend(self.session.conclude(failure, where, list(dict.fromkeys(self._obstacles))))
        self.mailbox.post(slot, report.to_json(self._home))
        return report

    def _lacks(self, error: UnsupportedError) -> None:
        self._obstacles.append(("unsupported", printable(error.sentence), error.where))
        self.explain(error.where)

    def _after_launch(self, findings: int) -> None:
        if os.getpid() != self._process:
            return
        self.launches += 1
        os.write(self._launch_log, b".")
        # A frame that is held keeps its locals, which `sys.exit(main())` would lose. A file must still close on time.
        self._launch_frames = [
            frame for frame in frames.on_stack(sys._getframe()) if "open" not in frame.f_code.co_names
        ]
        self._unsaved_findings |= findings > 0
        if self._unsaved_findings and (start := time.monotonic()) >= self._next_save:
            self.conclude(Slot.PROVISIONAL)
            self._unsaved_findings = False
            self._next_save = start + _REST_PER_SAVE * (time.monotonic() - start)
