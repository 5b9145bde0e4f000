"""Runs the test in a worker process, and survives whatever it does.

    the command ── supervisor ── worker ── kernels, compilers, the test's own children

The command only relays signals and the exit status, so the supervisor is still there to clean up when the command is
killed. The worker stays in the command's process group, where the terminal's input and Ctrl-C reach it.
"""

import os
import shutil
import signal
import tempfile
import time
from typing import NamedTuple

from tileprobe import _core
from tileprobe.runner import frames, processes, worker
from tileprobe.runner.clock import TIMED_OUT, Clock
from tileprobe.runner.job import Job
from tileprobe.runner.mailbox import STOP_SIGNAL, Mailbox, Slot, printable
from tileprobe.runner.output import ReportOutput, complain

_SECONDS_TO_UNWIND = 1.0
_SECONDS_TO_ANSWER = 1.5
_SECONDS_TO_CONCLUDE = 30.0
_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


class _Interrupted(Exception):
    def __init__(self, at_terminal: bool) -> None:
        self.at_terminal = at_terminal


class _Ending(NamedTuple):
    status: int  # Negative for a signal.
    timed_out: bool


def supervise(job: Job, output: ReportOutput | None) -> int:
    """Gives the exit status, in both the command and the supervisor. `output` is None for `run`."""
    heeded = {number for number in _ENDING_SIGNALS if signal.getsignal(number) != signal.SIG_IGN}
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {*_ENDING_SIGNALS, signal.SIGCHLD})
    mailbox = Mailbox(_make_scratch_folder())

    if supervisor := processes.fork_bound(signal.SIGTERM):
        return _relay(supervisor, heeded, mailbox)

    clock = Clock(job.timeout)
    processes.adopt_orphans()
    worker_id = processes.fork_bound(signal.SIGKILL)
    if worker_id == 0:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        if output and output.takes_stdout:
            os.dup2(2, 1)
        worker.work(job, mailbox, clock)

    os.setpgid(0, 0)  # A kill of the command's whole group must leave someone to clean up.
    try:
        ending = _watch(worker_id, clock, mailbox)
        letters = {slot: text for slot in Slot if (text := mailbox.read(slot)) is not None}
    except _Interrupted:
        return 128 + signal.SIGINT
    finally:
        processes.end_descendants()
        shutil.rmtree(mailbox.folder, ignore_errors=True)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, {signal.SIGTTOU})  # It lets a background group write to the terminal.
    if Slot.REFUSAL in letters:
        raise _core.InputError(letters[Slot.REFUSAL])
    return output.deliver(_report(clock, ending, letters)) if output else _status_of_run(clock, ending, letters)


def _make_scratch_folder() -> str:
    try:
        return os.path.realpath(tempfile.mkdtemp(prefix="tileprobe-"))
    except OSError as error:
        raise _core.InputError(f"cannot make a temporary folder: {error.strerror}") from None


def _relay(supervisor: int, heeded: set[signal.Signals], mailbox: Mailbox) -> int:
    """Waits for the supervisor. After a signal, dies of it, which is how a shell learns to stop its loop."""
    received = None
    while (status := _poll(supervisor)) is None:
        info = signal.sigwaitinfo({*heeded, signal.SIGCHLD})
        if info.si_signo != signal.SIGCHLD:
            received = info.si_signo
            at_terminal = received == signal.SIGINT and info.si_pid == 0
            os.kill(supervisor, signal.SIGINT if at_terminal else signal.SIGTERM)
    shutil.rmtree(mailbox.folder, ignore_errors=True)
    if received:
        signal.signal(received, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {received})
        signal.raise_signal(received)
    return _shell_status(status)


def _watch(worker_id: int, clock: Clock, mailbox: Mailbox) -> _Ending:
    try:
        status = _wait(worker_id, clock.left() or float("inf"))
        if status is not None:
            return _Ending(status, timed_out=False)
        os.kill(worker_id, STOP_SIGNAL)
        status = _wait(worker_id, _SECONDS_TO_ANSWER)
        if status is None and mailbox.read(Slot.CONCLUDING) is not None:
            status = _wait(worker_id, _SECONDS_TO_CONCLUDE)
        if status is None:
            os.kill(worker_id, signal.SIGKILL)
        return _Ending(-signal.SIGKILL if status is None else status, timed_out=True)
    except _Interrupted as interruption:
        if not interruption.at_terminal:  # The terminal has told the worker itself.
            os.kill(worker_id, signal.SIGINT)
        _wait(worker_id, _SECONDS_TO_UNWIND)
        raise


def _wait(child: int, seconds: float) -> int | None:
    deadline = time.monotonic() + seconds
    while (status := _poll(child)) is None and (left := deadline - time.monotonic()) > 0:
        info = signal.sigtimedwait({signal.SIGINT, signal.SIGTERM, signal.SIGCHLD}, min(left, 3600))
        if info and info.si_signo != signal.SIGCHLD:
            raise _Interrupted(at_terminal=info.si_signo == signal.SIGINT)
    return status


def _poll(child: int) -> int | None:
    ended, status = os.waitpid(child, os.WNOHANG)
    return os.waitstatus_to_exitcode(status) if ended else None


def _shell_status(status: int) -> int:
    return status if status >= 0 else 128 - status


def _report(clock: Clock, ending: _Ending, letters: dict[Slot, str]) -> _core.Report:
    if Slot.REPORT in letters:
        return _core.Report.from_json(letters[Slot.REPORT])
    return _core.cut_short(
        _core.Report.from_json(letters[Slot.PROVISIONAL]) if Slot.PROVISIONAL in letters else None,
        len(letters.get(Slot.LAUNCHES, "")),
        ("timeout" if ending.timed_out else "exception", _reason(clock, ending, letters), _last_location(letters)),
    )


def _status_of_run(clock: Clock, ending: _Ending, letters: dict[Slot, str]) -> int:
    if ending.timed_out or (ending.status < 0 and -ending.status not in (signal.SIGPIPE, signal.SIGINT)):
        complain(frames.prefix(_last_location(letters)) + _reason(clock, ending, letters))
    return TIMED_OUT if ending.timed_out else _shell_status(ending.status)


def _last_location(letters: dict[Slot, str]) -> frames.Location | None:
    return frames.location_in_dump(letters.get(Slot.STACK, ""))


def _reason(clock: Clock, ending: _Ending, letters: dict[Slot, str]) -> str:
    subject = printable(letters.get(Slot.STAGE) or "the test")
    if ending.timed_out:
        return clock.overdue(subject)
    if ending.status >= 0:
        return f"{subject} ended its process with exit status {ending.status} before a report was made"
    return f"{subject} was killed by signal {-ending.status} ({signal.strsignal(-ending.status)})"
