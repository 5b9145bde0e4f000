"""One more run of the user's test: what is changed in it, and what came of it."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from tileprobe import _core
from tileprobe.runner.job import Job


class Trial(NamedTuple):
    """With every field at its default, the test runs just as it did the first time."""

    seed: int | None = None  # In place of --seed.
    device_seed: int | None = None  # For poison and the order of cores alone; the test's random numbers stay.
    record: bool = False  # Keeps a tape, from which the report gets root causes.
    seeks_repairs: bool = True  # Whether to try edits of a graph at a failed comparison.
    interventions: Mapping[str, Any] = {}  # The keywords of `_core.intervene`.
    # What the test gets when it asks for random numbers: "ones", "ramp", "random" or a `hooks.inputs.Fill`.
    inputs: str | Callable[[Any], Any] | None = None
    overrides: Mapping[str, object] = {}  # Values, or their source text, for constants, locals and parameters.
    edits: Mapping[str, str] = {}  # New texts for source files, by their paths.
    only: tuple[str, ...] = ()  # The keys of the cases of a pytest suite that are to run; all if empty.
    timeout: float | None = None  # Seconds. By default, a multiple of what the first run took.
    before: Callable[[], object] | None = None  # Called in the trial's process, before the test.
    after: Callable[[], object] | None = None  # Likewise after it. Its answer goes through JSON to `Outcome.answer`.
    job: Job | None = None  # In place of the first run's.
    save: str | None = None  # The absolute path for a bundle.
    save_for: _core.Report | None = None  # Chooses the launch to save, in place of the trial's own report.


class Launch(NamedTuple):
    kernel: str
    blocks: int  # 0 for PyPTO.
    tensors: Sequence[tuple[str, Sequence[int]]]  # The type and shape of each.
    written: int  # Bytes.
    faults: int

    @property
    def elements(self) -> int:
        return sum(math.prod(shape) for _, shape in self.tensors)


class Case(NamedTuple):
    """One test that pytest ran, or one group of an agent task's inputs."""

    key: str  # "test.py::test_add#3", which stays the same when a parameter is overridden.
    traits: Sequence[tuple[str, str]]  # Its parameters: ("rows", "64"), ("shape[0]", "8"), ("dtype", "float16").
    failed: bool  # Or a check caught a fault in it.
    launches: Sequence[Launch]

    @property
    def function(self) -> str:
        return self.key.rpartition("#")[0]

    @property
    def elements(self) -> int:
        return sum(launch.elements for launch in self.launches)


class Facts(NamedTuple):
    """What a run that came to its end knows beside its report."""

    passed: bool = False
    needs_recording: bool = False  # Some comparison failed in elements that the checks do not explain.
    has_repaired: bool = False  # An edit of a graph mended one.
    libraries: Sequence[str] = ()  # The slow ones that it imported.
    sources: Sequence[str] = ()  # The user's Python files.
    launches: Sequence[Launch] = ()  # The last few hundred.
    cases: Sequence[Case] = ()
    draws: int = 0  # How many arrays `Trial.inputs` replaced.
    answer: Any = None
    saved: str = ""  # Which launch went into the bundle.
    unsaved: str = ""  # Why none did.
    padding: str = ""  # A report in JSON, of the reductions whose results would change if they read padding.
    compiled: Sequence[str] = ()  # The user's native sources and headers.
    operator_calls: Sequence[Any] = ()  # What a native test gave to tiling functions: folder, input names and Call.
    stale_files: Sequence[Sequence[Any]] = ()  # See `Witness.stale_files`.

    def to_json(self) -> str:
        return json.dumps(self)

    @staticmethod
    def from_json(text: str) -> "Facts":
        facts = Facts(*json.loads(text))
        cases = [Case(key, traits, failed, [*map(Launch._make, made)]) for key, traits, failed, made in facts.cases]
        return facts._replace(launches=[*map(Launch._make, facts.launches)], cases=cases)


class Outcome(NamedTuple):
    report: _core.Report  # Inconclusive, with the reason, after a crash, a hang or a refusal.
    seconds: float
    facts: Facts
    timed_out: bool = False

    @property
    def passed(self) -> bool:
        """Whether the test itself passed. The checks may still have found a fault, which the report tells."""
        return self.facts.passed

    @property
    def answer(self) -> Any:
        return self.facts.answer
