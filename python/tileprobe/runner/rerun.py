"""Runs the user's whole test again, silently, with something changed.

    outcome = rerunner.run(Trial(edits={kernel_path: text}))
    for outcome in rerunner.run_all(Trial(seed=seed) for seed in range(4)): ...

Each trial is a fork of this process, which has done the test's slow imports, and runs in a `Mirror` of the user's
folders. Whatever it does, it gives an `Outcome`, whose report names the user's own files.
"""

import collections
import contextlib
import json
import os
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Generator, Iterable
from typing import NoReturn

from tileprobe.base import frames, processes, wording
from tileprobe.runner import libraries, worker
from tileprobe.runner.clock import Clock
from tileprobe.runner.ending import Ending
from tileprobe.runner.job import Job
from tileprobe.runner.mailbox import Mailbox, Slot
from tileprobe.runner.mirror import Mirror
from tileprobe.runner.trial import Outcome as Outcome
from tileprobe.runner.trial import Trial as Trial
from tileprobe.runner.vary import rewrite

_MOST_SIDE_BY_SIDE = 8
_LEAST_PATIENCE = 20.0  # Seconds. An edit needs the compiler, which the first run may not have.
_PATIENCE_IN_RUNS = 10
_SECONDS_TO_REPORT = 0.5
_SHORTEST_TRIAL = 0.1
_SHARE_OF_WAITING = 0.125
_SECONDS_BETWEEN_LOOKS = 0.003
_CLOCK_SLACK = 0.05  # A file's time may lag behind time.time().

_exit_now = os._exit


class Rerunner:
    def __init__(self, job: Job, first: Outcome, scratch: str, clock: Clock, tick: Callable[[], object]) -> None:
        """No trial outlasts `clock`. `tick` is called many times a second while trials run."""
        self.job = job
        self.first = first
        self.trials = 0  # How many have been started.
        self.width = min(len(os.sched_getaffinity(0)), _MOST_SIDE_BY_SIDE)  # How many may run at a time.
        self._scratch = scratch
        self._clock = clock
        self._tick = tick
        self.began = time.time() - first.seconds - _CLOCK_SLACK  # Newer files are the test's outputs.

    def has_time(self) -> bool:
        """Whether --timeout leaves any."""
        return self.seconds_left() > _SECONDS_TO_REPORT + _SHORTEST_TRIAL

    def seconds_left(self) -> float:
        return self._clock.left_for_host() or float("inf")

    def seconds_spent(self) -> float:
        """What the work so far would have taken on an idle machine. Waiting counts a little, so that it has an end."""
        return sum(os.times()[:4]) / self.width + (time.time() - self.began) * _SHARE_OF_WAITING

    def run(self, trial: Trial) -> Outcome:
        (outcome,) = self.run_all([trial])
        return outcome

    def run_all(self, trials: Iterable[Trial]) -> Generator[Outcome, None, None]:
        """Runs them side by side, and gives the outcomes in order. Closing the generator ends those that still run."""
        waiting = iter(trials)
        started: collections.deque[_Running] = collections.deque()
        try:
            while True:
                busy = sum(not running.has_ended() for running in started)
                if started and started[0].has_ended():
                    yield started.popleft().outcome()
                elif busy < self.width and (trial := next(waiting, None)) is not None:
                    started.append(self._start(trial))
                elif not started:
                    return
                else:
                    self._tick()
                    time.sleep(_SECONDS_BETWEEN_LOOKS)
        finally:
            for running in started:
                running.discard()

    def _start(self, trial: Trial) -> "_Running":
        if not self.trials:
            libraries.load(self.first.facts.libraries, self.job, lambda: not self.has_time())
        self.trials += 1
        if trial.overrides:
            trial = trial._replace(edits=rewrite.overridden(self.first.facts.sources, trial.overrides, trial.edits))
        usual = float("inf") if trial.record else _LEAST_PATIENCE + _PATIENCE_IN_RUNS * self.first.seconds
        limit = min(trial.timeout or usual, max(self.seconds_left() - _SECONDS_TO_REPORT, 1e-3))
        return _Running(
            trial.job or self.job, trial, tempfile.mkdtemp(prefix="trial-", dir=self._scratch), limit, self.began
        )


class _Running:
    def __init__(self, job: Job, trial: Trial, folder: str, limit: float, since: float) -> None:
        self._mailbox = Mailbox(folder)
        self._mirror = Mirror(os.path.join(folder, "mirror"), since)
        self._clock = Clock(0 if limit == float("inf") else limit)
        self._start = time.monotonic()
        self._deadline = self._start + limit
        self._seconds = 0.0
        self._status: int | None = None
        self._process = processes.fork_bound(signal.SIGKILL)
        if self._process == 0:
            self._work(job, trial)

    def has_ended(self) -> bool:
        if self._status is None:
            flags = os.WEXITED | os.WNOHANG | os.WNOWAIT  # While it is not reaped, its id cannot pass to another.
            if os.waitid(os.P_PID, self._process, flags) or time.monotonic() > self._deadline:
                self._end()
        return self._status is not None

    def outcome(self) -> Outcome:
        timed_out = self._start + self._seconds > self._deadline and self._status == -signal.SIGKILL
        ending = Ending.read(self._status or 0, timed_out, self._clock, self._mailbox)
        self.discard()
        root = self._mirror.root
        ending = ending._replace(letters={slot: _without(root, text) for slot, text in ending.letters.items()})
        report = ending.report()
        return Outcome(report, self._seconds, ending.facts(), report.ran_out_of_time)

    def discard(self) -> None:
        if self._status is None:
            self._end()
        shutil.rmtree(self._mailbox.folder, ignore_errors=True)

    def _end(self) -> None:
        for kill in (os.killpg, os.kill):
            with contextlib.suppress(OSError):
                kill(self._process, signal.SIGKILL)
        self._status = os.waitstatus_to_exitcode(os.waitpid(self._process, 0)[1])
        self._seconds = time.monotonic() - self._start

    def _work(self, job: Job, trial: Trial) -> NoReturn:
        try:
            os.setsid()
            processes.silence()
            signal.pthread_sigmask(signal.SIG_SETMASK, ())
            tempfile.tempdir = tempfile.mkdtemp(prefix="tmp", dir=self._mailbox.folder)
            job = _move_into(self._mirror, job, trial)
            worker.work(job if trial.seed is None else job._replace(seed=trial.seed), self._mailbox, self._clock, trial)
        except Exception as error:
            self._mailbox.post(Slot.REFUSAL, f"the test could not be run again: {wording.describe(error)}")
        finally:
            _exit_now(1)


def _without(root: str, text: str) -> str:
    return text.replace(root, "").replace(json.dumps(root)[1:-1], "")


def _move_into(mirror: Mirror, job: Job, trial: Trial) -> Job:
    """Builds the mirror and enters it. Gives the job as it reads there."""
    path, colons, node = (job.target, "", "") if os.path.exists(job.target) else job.target.partition("::")
    folders = [each if os.path.isdir(each) else os.path.dirname(each) for each in (path, os.path.realpath(path))]
    mirror.build([*folders, os.getcwd()], trial.edits)

    def moved(word: str) -> str:
        return mirror.image(word) if os.path.isabs(word) and mirror.holds(word) else word

    sys.path[:] = [moved(folder) if frames.is_users(folder + os.sep) else folder for folder in sys.path]
    sys.dont_write_bytecode = True
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    os.environ["TILEPROBE_MIRROR"] = mirror.root
    os.environ["PWD"] = mirror.image(os.getcwd())
    os.chdir(os.environ["PWD"])
    return job._replace(
        target=moved(path) + colons + node,
        arguments=[moved(word) for word in job.arguments],
        include_dirs=[moved(folder) for folder in job.include_dirs],
        needed_sources=[moved(source) for source in job.needed_sources],
        goldens=[(moved(output), moved(file)) for output, file in job.goldens],
    )
