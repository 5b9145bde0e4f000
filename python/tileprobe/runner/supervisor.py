"""Runs the test in a worker process, and survives whatever it does.

    the command ── supervisor ─┬─ worker ── kernels, compilers, the test's own children
                               └─ investigator ── trials, each a worker too

The command only relays signals and the exit status, so the supervisor is still there to clean up when the command is
killed. The worker stays in the command's process group, where the terminal's input and Ctrl-C reach it. Under `debug`,
the supervisor does the test's slow imports, so that no run repeats them.
"""

import contextlib
import functools
import os
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from typing import NoReturn

from tileprobe import _core
from tileprobe.base import frames, processes, wording
from tileprobe.runner import investigation, libraries, worker
from tileprobe.runner.clock import TIMED_OUT, Clock
from tileprobe.runner.ending import Ending
from tileprobe.runner.inquiry import Inquiry
from tileprobe.runner.job import Job
from tileprobe.runner.mailbox import STOP_SIGNAL, Mailbox, Slot
from tileprobe.runner.output import ReportOutput, complain
from tileprobe.runner.trial import Outcome

Sequel = Callable[[Inquiry], object]

_WRONG_CALL = 2
_SECONDS_TO_UNWIND = 1.0
_SECONDS_TO_ANSWER = 1.5
_SECONDS_TO_CONCLUDE = 30.0
_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


class _Interrupted(Exception):
    def __init__(self, at_terminal: bool) -> None:
        self.at_terminal = at_terminal


def supervise(job: Job, output: ReportOutput | None, sequel: Sequel | None = None, scratch: str | None = None) -> int:
    """Gives the exit status. `output` is None for `run`. `sequel` follows the first run, in place of `debug`'s own.

    `scratch` comes from `make_scratch_folder`, and is removed at the end.
    """
    heeded = {number for number in _ENDING_SIGNALS if signal.getsignal(number) != signal.SIG_IGN}
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {*_ENDING_SIGNALS, signal.SIGCHLD})
    mailbox = Mailbox(scratch or make_scratch_folder())

    if supervisor := processes.fork_bound(signal.SIGTERM):
        return _relay(supervisor, heeded, mailbox)

    clock = Clock(job.timeout)
    processes.adopt_orphans()
    worker_id = _start_worker(job, output, mailbox, clock, mask)
    try:
        status = _see_through(worker_id, job, output, sequel, mailbox, clock)
    except _core.InputError as error:
        complain(str(error))
        status = _WRONG_CALL
    finally:
        shutil.rmtree(mailbox.folder, ignore_errors=True)
    os._exit(status)  # Taking PyTorch apart would only delay the command.


def _start_worker(job: Job, output: ReportOutput | None, mailbox: Mailbox, clock: Clock, mask: Iterable[int]) -> int:
    if job.debug and (foreseen := libraries.foreseen(job)):
        libraries.load(foreseen, job, lambda: clock.is_up() or bool(signal.sigpending() & {*_ENDING_SIGNALS}))
    worker_id = processes.fork_bound(signal.SIGKILL)
    if worker_id == 0:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        if output and output.takes_stdout:
            os.dup2(2, 1)
        worker.work(job, mailbox, clock)
    return worker_id


def _see_through(
    worker_id: int, job: Job, output: ReportOutput | None, sequel: Sequel | None, mailbox: Mailbox, clock: Clock
) -> int:
    start = time.monotonic()
    os.setpgid(0, 0)  # A kill of the command's whole group must leave someone to clean up.
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTTOU})  # It lets a background group write to the terminal.
    try:
        ending = Ending.read(*_watch(worker_id, clock, mailbox), clock, mailbox)
        if output and Slot.REFUSAL not in ending.letters:
            first = Outcome(ending.report(), time.monotonic() - start, ending.facts(), ending.timed_out)
            if sequel or (not first.timed_out and investigation.is_called_for(job, first)):
                processes.end_descendants()
                ending = _follow_up(sequel or investigation.investigate, job, first, mailbox, clock)
    except _Interrupted:
        return 128 + signal.SIGINT
    finally:
        processes.end_descendants()

    # A kill of the whole group may end the worker first. Unblocked, this signal would end us before we clean up.
    if signal.SIGTERM in signal.sigpending():
        return 128 + signal.SIGTERM
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, {signal.SIGTTOU})
    if Slot.REFUSAL in ending.letters:
        raise _core.InputError(ending.reason())
    if job.save:
        facts = ending.facts()
        failure = f"no bundle was saved: {facts.unsaved or ending.reason()}"
        complain(f"saved {facts.saved}, to {job.save}" if facts.saved else failure)
    if not output:
        return _status_of_run(ending)
    return output.deliver(functools.reduce(_core.extension.with_finding, ending.facts().stale_files, ending.report()))


def _follow_up(sequel: Sequel, job: Job, first: Outcome, mailbox: Mailbox, clock: Clock) -> Ending:
    """However the investigator ends, the mailbox holds the last report that it published, or else the first."""
    mailbox.post(Slot.REPORT, first.report.to_json())
    if (investigator := processes.fork_bound(signal.SIGKILL)) == 0:
        _investigate(sequel, job, first, mailbox, clock)
    try:
        status = _wait(investigator, clock.left() or float("inf"))
    except _Interrupted:
        status = None
    if status is None:
        os.kill(investigator, signal.SIGINT)
        with contextlib.suppress(_Interrupted):
            _wait(investigator, _SECONDS_TO_UNWIND)
    elif status < 0:
        complain(f"the search for a cause was killed by signal {-status}; the report says what it had found")
    return Ending.read(0, False, clock, mailbox)


def _investigate(sequel: Sequel, job: Job, first: Outcome, mailbox: Mailbox, clock: Clock) -> NoReturn:
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.pthread_sigmask(signal.SIG_SETMASK, {signal.SIGTTOU})
        inquiry = Inquiry(job, first, mailbox, clock)
        try:
            sequel(inquiry)
        finally:
            inquiry.progress.clear()
            sys.stdout.flush()
    except _core.InputError as error:
        mailbox.post(Slot.REFUSAL, str(error))
    except Exception as error:
        complain(f"internal error in the search for a cause: {wording.describe(error)}")
    finally:
        os._exit(0)


def make_scratch_folder() -> str:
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


def _watch(worker_id: int, clock: Clock, mailbox: Mailbox) -> tuple[int, bool]:
    """Gives its exit status, and whether it ran out of time."""
    try:
        status = _wait(worker_id, clock.left() or float("inf"))
        if status is not None:
            return status, False
        os.kill(worker_id, STOP_SIGNAL)
        status = _wait(worker_id, _SECONDS_TO_ANSWER)
        if status is None and mailbox.read(Slot.CONCLUDING) is not None:
            status = _wait(worker_id, _SECONDS_TO_CONCLUDE)
        if status is None:
            os.kill(worker_id, signal.SIGKILL)
        return -signal.SIGKILL if status is None else status, True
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


def _status_of_run(ending: Ending) -> int:
    if ending.timed_out or (ending.status < 0 and -ending.status not in (signal.SIGPIPE, signal.SIGINT)):
        complain(frames.prefix(ending.last_location()) + ending.reason())
    return TIMED_OUT if ending.timed_out else _shell_status(ending.status)
