"""What `reduce` can shrink: a Python test, through its names, and a bundle, through its cores and loops."""

import contextlib
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from tileprobe import _core
from tileprobe.base import frames
from tileprobe.runner.inquiry import Inquiry
from tileprobe.runner.job import Job
from tileprobe.runner.reproducing import replaying
from tileprobe.runner.reproducing.focus import focus_of
from tileprobe.runner.trial import Outcome, Trial
from tileprobe.runner.vary import rewrite, sizes

BUNDLE_NAME = "reduced.bundle"

_MOST_KNOBS = 8


class Knob(NamedTuple):
    name: str
    value: int
    is_count: bool  # Of a loop, so that less is better even where the launches look the same.


class Subject(Protocol):
    knobs: list[Knob]

    def trial(self, values: list[int], bundle: str) -> Trial:
        """Runs it with these values, and leaves its bundle there."""

    def write(self, values: list[int], folder: str) -> None:
        """Fills the folder with all but the bundle."""

    def written(self, folder: str) -> tuple[Trial, str, str]:
        """The trial that runs what is in the folder, the folder to run it in, and the command that does the same."""


class PythonTest:
    def __init__(self, inquiry: Inquiry) -> None:
        facts = inquiry.first.facts
        self._case, self._trial = focus_of(inquiry)
        self._job = self._trial.job or inquiry.job
        self._sources = facts.sources
        counts = sizes.likely_counts(facts, self._case)
        found = {name: sizes.value_of(name, facts, self._case) for name, _ in inquiry.job.vary} or dict(
            [*sizes.likely_sizes(facts, self._case), *counts, *sizes.likely_launch_settings(facts, self._case)]
        )
        self.knobs = []
        for name, value in list(found.items())[:_MOST_KNOBS]:
            if value is None:
                raise _core.InputError(f"--vary {name}: the test does not give it a whole number")
            self.knobs.append(Knob(name, value, (name, value) in counts or bool(inquiry.job.vary)))
        (survey,) = inquiry.run_all([self._trial._replace(before=_READ.start, after=_READ.files)])
        self._files = [*dict.fromkeys([*map(os.path.abspath, facts.sources), *(survey.answer or [])])]
        self._root = _root_of(self._files, self._job.target.partition("::")[0])

    def trial(self, values: list[int], bundle: str) -> Trial:
        return self._trial._replace(overrides=self._overrides(values), save=bundle)

    def write(self, values: list[int], folder: str) -> None:
        edits = rewrite.overridden(self._sources, self._overrides(values))
        for file in filter(os.path.isfile, self._files):
            copy = Path(self._moved(file, folder))
            if copy.is_relative_to(folder):
                copy.parent.mkdir(parents=True, exist_ok=True)
                if file in edits:
                    copy.write_bytes(edits[file].encode(errors="surrogateescape"))
                else:
                    shutil.copyfile(file, copy)

    def written(self, folder: str) -> tuple[Trial, str, str]:
        home = self._moved(os.getcwd(), folder)
        home = home if Path(home).is_relative_to(folder) and os.path.isdir(home) else folder
        path, colons, node = self._job.target.partition("::")
        if self._case and os.path.isfile(path):
            _, colons, node = self._case.function.partition("::")
        job = self._job._replace(target=os.path.relpath(self._moved(path, folder), home) + colons + node)
        command = f"cd {shlex.quote(os.path.relpath(home))} && {_debug_command(job)}"
        return Trial(job=job, save=os.path.join(folder, BUNDLE_NAME)), home, command

    def _overrides(self, values: list[int]) -> dict[str, int]:
        """A parameter of a suite is pinned even where it stays, so that its other values go."""
        pinned = dict(self._case.traits) if self._case else {}
        pairs = zip(self.knobs, values, strict=True)
        return {knob.name: value for knob, value in pairs if value != knob.value or knob.name in pinned}

    def _moved(self, path: str, folder: str) -> str:
        return os.path.normpath(os.path.join(folder, os.path.relpath(path, self._root)))


class SavedLaunch:
    def __init__(self, inquiry: Inquiry, path: str) -> None:
        self._inquiry = inquiry
        self._whole = replaying.Bundle.read(path)
        self._whole.unpack(replaying.sources_in(inquiry.scratch))
        self._workshop = replaying.workshop_in(inquiry.scratch)
        counts = self.compute(lambda: _core.bundle.counts_of(self._whole, self._workshop))
        self.knobs = [Knob(name, value, True) for name, value in counts or []]

    def trial(self, values: list[int], bundle: str) -> Trial:
        if values == [knob.value for knob in self.knobs]:
            self._whole.write(bundle)
        else:
            self.compute(lambda: _core.bundle.part_of(self._whole, values, self._workshop).write(bundle))
        return self.replay(bundle) if os.path.exists(bundle) else Trial(job=self._job_that(lambda _: 1))

    def write(self, values: list[int], folder: str) -> None:
        pass

    def written(self, folder: str) -> tuple[Trial, str, str]:
        path = os.path.join(folder, BUNDLE_NAME)
        return self.replay(path), os.getcwd(), shlex.join(["tileprobe", "replay", os.path.relpath(path)])

    def replay(self, path: str) -> Trial:
        return Trial(job=replaying.job_of(replaying.Bundle.read(path), self._inquiry.job, self._inquiry.scratch))

    def cut(self, report: _core.Report, path: str) -> str | None:
        """Writes the graph up to the report's faulty op, and says what is left of it."""

        def write() -> str | None:
            made = _core.bundle.cut_after_fault(self._whole, report, self._workshop)
            if made:
                made[0].write(path)
            return made[1] if made else None

        sentence: str | None = self.compute(write)
        return sentence

    def compute(self, work: Callable[[], object]) -> Any:
        """What launches a kernel is done in a trial. Gives None if it fails."""
        answers: list[object] = []

        def program(_: object) -> int:
            answers.append(work())
            return 0

        outcome: Outcome = self._inquiry.run_all([Trial(job=self._job_that(program), after=answers.pop)])[0]
        return outcome.answer

    def _job_that(self, program: Callable[[Any], int]) -> Job:
        return replaying.job_of(self._whole, self._inquiry.job, self._inquiry.scratch)._replace(program=program)


class _FilesRead:
    """Of the user's, by a trial: data, configuration, kernels and their headers."""

    def __init__(self) -> None:
        self._paths: set[str] = set()

    def start(self) -> None:
        sys.addaudithook(self._hear)

    def files(self) -> list[str]:
        root = os.environ["TILEPROBE_MIRROR"]
        own = (path.removeprefix(root) for path in sorted(self._paths) if path.startswith(root + os.sep))
        return [*filter(frames.is_users, own), *_core.bundle.compiled_files()]

    def _hear(self, event: str, details: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(details[0], str | os.PathLike) and not details[2] & os.O_WRONLY:
            self._paths.add(os.path.abspath(os.fsdecode(details[0])))


_READ = _FilesRead()


def _root_of(files: list[str], target: str) -> str:
    """The copy starts at the working folder if the test lies below that, since the test may name files from there."""
    folders = [os.path.dirname(file) for file in files if os.path.isfile(file)]
    if Path(os.path.abspath(target)).is_relative_to(os.getcwd()):
        folders.append(os.getcwd())
    return os.path.commonpath(folders or [os.getcwd()])


def _debug_command(job: Job) -> str:
    words = ["tileprobe", "debug", job.target]
    words += ["--soc", job.soc] if job.soc else []
    words += ["--seed", str(job.seed)] if job.seed else []
    words += ["--padding", job.padding] if job.padding else []
    words += [] if job.auto_sync else ["--no-auto-sync"]
    return shlex.join([*words, "--", *job.arguments] if job.arguments else words)


@contextlib.contextmanager
def working_in(folder: str) -> Iterator[None]:
    home = os.getcwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(home)
