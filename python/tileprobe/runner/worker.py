"""The process in which the user's test runs."""

import atexit
import contextlib
import io
import os
import signal
import sys
from types import FrameType
from typing import NoReturn

from tileprobe import _core
from tileprobe.base import frames, processes, wording
from tileprobe.runner import cases, hooks, libraries, script, targets
from tileprobe.runner.clock import Clock
from tileprobe.runner.hooks import inputs
from tileprobe.runner.job import Job
from tileprobe.runner.mailbox import STOP_SIGNAL, Mailbox, Slot
from tileprobe.runner.recorder import Recorder
from tileprobe.runner.trial import Facts, Trial
from tileprobe.runner.witness import Witness

_exit_now = os._exit


def work(job: Job, mailbox: Mailbox, clock: Clock, trial: Trial | None = None) -> NoReturn:
    frames.ignore_callers_of(sys._getframe())
    try:
        _Worker(job, mailbox, clock, trial).run()
    except _core.InputError as error:
        _refuse(mailbox, str(error))
    except OSError as error:
        _refuse(mailbox, f"{error.filename or job.target}: {error.strerror}")
    except KeyboardInterrupt:
        _flush_output()
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
        _exit_now(128 + signal.SIGINT)


class _Worker:
    def __init__(self, job: Job, mailbox: Mailbox, clock: Clock, trial: Trial | None) -> None:
        self._job = job
        self._is_trial = trial is not None
        self._trial = trial or Trial(save=job.save)
        self._is_first = trial is None
        self._home = os.getcwd()
        self._keeper: _core.bundle.Keeper | None = None
        seed = job.seed if self._trial.device_seed is None else self._trial.device_seed
        _core.configure_device(job.soc, job.auto_sync, seed, clock.left_for_kernels() or 0, job.debug)
        if job.debug and (trial is None or trial.record):
            _core.look_inside(list(job.watches.lines), job.watches.core, job.watches.tile)
        self._earlier_modules = dict(sys.modules)
        self._inputs: inputs.Replacement | None = None
        self._process = os.getpid()
        self._witness = Recorder(mailbox, clock, trial is not None) if job.debug else Witness(mailbox, clock)
        # A golden that does not exist yet may be one that the test writes, in its own folder.
        self._goldens = [(name, os.path.abspath(file) if os.path.exists(file) else file) for name, file in job.goldens]

    def run(self) -> NoReturn:
        self._guard()
        hooks.install(self._witness, self._job, self._is_trial)
        if isinstance(self._witness, Recorder):
            self._prepare(self._witness)
        status = self._job.program(self._witness) if self._job.program else targets.run(self._job, self._witness)
        if os.getpid() != self._process:  # The test forked, and its child has run to the end too.
            sys.exit(status)
        _shut_down_test()
        self._finish(status)
        if not self._job.debug:
            sys.exit(status)
        _exit_now(0)  # Taking PyTorch apart would only delay the report.

    def _prepare(self, recorder: Recorder) -> None:
        trial = self._trial
        recorder.roll = cases.Roll(trial.only, lambda: recorder.launches)
        if trial.save:
            self._keeper = _core.bundle.Keeper(recorder.session)
        if not trial.seeks_repairs:
            recorder.session.skip_repairs()
        if trial.interventions:
            _core.intervene(**trial.interventions)
        if trial.inputs:
            self._inputs = inputs.Replacement(trial.inputs)
        if trial.record:
            from tileprobe.runner import taping

            taping.install()
        if trial.before:
            trial.before()

    def _facts(self, recorder: Recorder) -> Facts:
        return Facts(
            passed=recorder.passed,
            needs_recording=recorder.needs_recording(),
            has_repaired=recorder.session.has_repaired(),
            libraries=libraries.imported(),
            sources=libraries.users_files(self._earlier_modules),
            compiled=[*map(os.fsdecode, _core.tiling.compiled_files())],
            launches=cases.launches_since(0),
            cases=recorder.roll.cases if recorder.roll else (),
            draws=self._inputs.draws if self._inputs else 0,
            padding=self._padding_suspects(),
            operator_calls=recorder.operator_calls,
            stale_files=recorder.stale_files,
            answer=self._trial.after() if self._trial.after else None,
        )

    def _padding_suspects(self) -> str:
        suspects = _core.padding.suspects() if self._is_first and self._job.padding is None else None
        return suspects.to_json(self._home) if suspects else ""

    def _save(self, report: _core.Report, facts: Facts) -> Facts:
        if not (self._keeper and self._trial.save):
            return facts
        try:
            return facts._replace(saved=self._keeper.save(self._trial.save_for or report, self._trial.save))
        except _core.InputError as error:
            return facts._replace(unsaved=str(error))

    def _guard(self) -> None:
        """Prepares for a test that does not come back."""
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(line_buffering=True)
        signal.signal(STOP_SIGNAL, self._stop)
        self._witness.log_crashes()
        os._exit = self._exit

    def _stop(self, _: int, frame: FrameType | None) -> NoReturn:
        reason = self._witness.clock.overdue(self._witness.subject)
        self._witness.blocked(("timeout", reason, frames.location_of_call(frame)))
        self._finish(1)
        _exit_now(1)

    def _exit(self, status: int) -> NoReturn:
        if os.getpid() == self._process:
            if status:
                self._witness.failed(f"exit status {status}", frames.location_of_call(sys._getframe()))
                self._witness.offer(frames.arrays_in(frames.on_stack(sys._getframe())))
            self._finish(status)
        _exit_now(status)

    def _finish(self, status: int) -> None:
        witness = self._witness
        signal.signal(STOP_SIGNAL, signal.SIG_IGN)
        _flush_output()
        if witness.refusal:
            _refuse(witness.mailbox, witness.refusal)
        if not isinstance(witness, Recorder):
            return
        witness.mailbox.post(Slot.CONCLUDING, "")
        witness.enter("the diagnosis")
        if status:
            witness.failed(f"exit status {status}")
        try:
            script.flush_open_files()
            for output, golden in self._goldens:
                witness.compare_with_file(output, golden)
            report = witness.conclude()
            witness.mailbox.post(Slot.FACTS, self._save(report, self._facts(witness)).to_json())
        except _core.InputError as error:
            _refuse(witness.mailbox, str(error))
        except Exception as error:
            _refuse(witness.mailbox, f"internal error in the diagnosis: {wording.describe(error)}")


def _refuse(mailbox: Mailbox, sentence: str) -> NoReturn:
    _flush_output()
    with contextlib.suppress(_core.InputError):
        mailbox.post(Slot.REFUSAL, sentence)
    _exit_now(2)


def _shut_down_test() -> None:
    """What Python does when a script has ended: waits for its threads, and calls its exit functions."""
    if threading := sys.modules.get("threading"):
        threading._shutdown()
    atexit._run_exitfuncs()


def _flush_output() -> None:
    processes.flush_c_streams()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except BrokenPipeError:  # Python would try again as it exits, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        except (OSError, ValueError, RuntimeError):
            pass
