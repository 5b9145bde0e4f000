"""Runs the test over sizes, types and hard inputs, one variable at a time."""

import ast
import contextlib
import functools
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from tileprobe import _core
from tileprobe.runner.hooks.inputs import Fill
from tileprobe.runner.inquiry import Inquiry
from tileprobe.runner.reproducing.focus import Focus
from tileprobe.runner.trial import Outcome, Trial
from tileprobe.runner.vary import rewrite, sizes
from tileprobe.runner.vary.origins import Sources

MOST_SIZES = 4
_MOST_BISECTIONS = 12
_MOST_RECORDED_ELEMENTS = 1 << 20  # For the tiles of Ascend C's loads, which only a tape shows.

# How each library spells fp32, fp16 and bf16.
_TYPES = {
    "torch": ("float32|float", "float16|half", "bfloat16"),
    "np": ("float32", "float16"),
    "numpy": ("float32", "float16"),
    "pypto": ("DT_FP32", "DT_FP16", "DT_BF16"),
}
_TYPE_NAMES = ("fp32", "fp16", "bf16")


def _scaled_to(largest: float) -> Fill:
    return lambda drawn: drawn * (largest / (abs(drawn).max() or 1))


def _ties(drawn: Any) -> Any:
    return sys.modules["numpy"].round(drawn * 2) / 2


_HARD_INPUTS: dict[str, tuple[str, Fill]] = {
    "zeros": ("all 0", lambda drawn: drawn * 0 + 0.0),
    "negative": ("all below 0", lambda drawn: -abs(drawn) - 2**-4),
    "large": ("up to 100", _scaled_to(100)),
    "tiny": ("up to 1e-4", _scaled_to(1e-4)),
    "ties": ("multiples of 0.5", _ties),
}


class Point(NamedTuple):
    name: str
    value: str
    why: str
    trial: Trial


class Sweep:
    def __init__(self, inquiry: Inquiry, focus: Focus) -> None:
        self._inquiry = inquiry
        self._case, self._trial = focus
        self._facts = inquiry.first.facts
        self._run_all: Callable[[Iterable[Trial]], list[Outcome]] = inquiry.run_all
        self._width = inquiry.rerunner.width
        self._sources = Sources(self._facts.sources)
        self._wanted = dict(inquiry.job.vary)
        self._originals = self._find_sizes()
        self._types = self._named_types(self._wanted or self._sources.origins)
        for name, values in self._wanted.items():
            if not values and self._originals[name] is None and name not in self._types:
                raise _core.InputError(f"--vary {name}: it is neither a size nor a type, so give it values")

    def run(self, scheduler: str | None) -> None:
        self._inquiry.begin("looking at the test as it is written")
        baseline = self._baseline()
        with contextlib.ExitStack() as stack:
            if scheduler is not None:  # Only now: a process with Dask's threads must not fork trials.
                from tileprobe.cluster import session
                from tileprobe.runner import remote

                cluster = stack.enter_context(session.Session(scheduler))
                self._run_all = functools.partial(remote.run_all, cluster, self._inquiry)
                self._width = cluster.threads
            self._vary(baseline)

    def _find_sizes(self) -> dict[str, int | None]:
        if self._wanted:
            return {name: sizes.value_of(name, self._facts, self._case) for name in self._wanted}
        return dict(sizes.likely_sizes(self._facts, self._case)[:MOST_SIZES])

    def _vary(self, baseline: Outcome) -> None:
        self._sweep = _core.bundle.Sweep(baseline.report)
        for name, original in self._originals.items():
            if values := self._wanted.get(name):
                self._try(self._point(name, value, "given") for value in values)
            elif original is not None:
                self._sweep.add(name, str(original), _core.bundle.AS_WRITTEN, baseline.report)
                self._try(self._point(name, *each) for each in (baseline.answer or {}).get(name, {}).items())
                self._bisect(name)
        self._try(self._other_types(baseline.report))
        self._try(self._hard_inputs())

    def _hard_inputs(self) -> Iterator[Point]:
        for kind, (why, fill) in _HARD_INPUTS.items():
            yield Point(_core.bundle.INPUTS, kind, why, self._trial._replace(inputs=fill))

    def _baseline(self) -> Outcome:
        def boundaries() -> object:
            return {name: _core.bundle.sizes_around(size) for name, size in self._originals.items() if size}

        launches = self._case.launches if self._case else self._facts.launches
        is_small = all(launch.elements <= _MOST_RECORDED_ELEMENTS for launch in launches)
        record = self._facts.needs_recording or (is_small and any(launch.blocks for launch in launches))
        trial = self._trial._replace(after=boundaries)
        (outcome,) = self._inquiry.run_all([trial._replace(record=record)])
        return outcome if outcome.answer is not None else self._inquiry.run_all([trial])[0]

    def _point(self, name: str, value: object, why: str) -> Point:
        return Point(name, str(value), why, self._trial._replace(overrides={name: value}))

    def _bisect(self, name: str) -> None:
        for _ in range(_MOST_BISECTIONS):
            if (size := self._sweep.size_between(name)) is None:
                return
            self._try([self._point(name, size, "in between")])

    def _try(self, points: Iterable[Point]) -> None:
        """Only a recorded run tells a fault from a tolerance that no longer fits."""
        waiting = list(points)
        progress = self._inquiry.progress
        if waiting:
            progress.begin(f"sweeping {waiting[0].name}", len(waiting))
        while batch := waiting[progress.done : progress.done + 2 * self._width]:
            outcomes = self._run_all(point.trial for point in batch)
            unexplained = [point for point, each in zip(batch, outcomes, strict=True) if each.facts.needs_recording]
            recorded = iter(self._run_all(point.trial._replace(record=True) for point in unexplained))
            for (name, value, why, trial), outcome in zip(batch, outcomes, strict=True):
                report = outcome.report
                if outcome.facts.needs_recording:
                    report = _core.guide.with_recording(report, next(recorded).report)
                if trial.inputs and outcome.facts.launches and not outcome.facts.draws:
                    self._sweep.skip(name, value, why, "the test draws no random numbers")
                else:
                    self._sweep.add(name, value, why, report)
            progress.done += len(batch)
            self._inquiry.publish(self._sweep.conclude())

    def _named_types(self, names: Iterable[str]) -> dict[str, tuple[str, int]]:
        """Each name that holds a float type, with its library and its place in that library's row."""
        found = {}
        for name in (name for name in names if not self._wanted.get(name)):
            origins = rewrite.settable(self._sources, name)
            values = [ast.unparse(node) for each in origins for node in rewrite.written_values(self._sources, each)]
            spelt = [
                (library, place)
                for value in values
                for library, row in _TYPES.items()
                for place, spelling in enumerate(row)
                if re.fullmatch(rf"{library}\.(DataType\.)?({spelling})", value)
            ]
            if spelt and len(spelt) == len(values):
                given = dict(self._case.traits if self._case else ()).get(name)
                found[name] = next((each for each in spelt if _spelling(*each).endswith(f".{given}")), spelt[0])
        return found

    def _other_types(self, baseline: _core.Report) -> Iterator[Point]:
        """Names that hold the same type change together, as a tensor's and its kernel parameter's must."""
        for own in sorted({place for _, place in self._types.values()}):
            group = {name: library for name, (library, place) in self._types.items() if place == own}
            title = ", ".join(group)
            self._sweep.add(title, _TYPE_NAMES[own], _core.bundle.AS_WRITTEN, baseline)
            for other in range(min(len(_TYPES[library]) for library in group.values())):
                if other != own:
                    overrides = {name: _spelling(library, other) for name, library in group.items()}
                    yield Point(title, _TYPE_NAMES[other], "another type", self._trial._replace(overrides=overrides))


def _spelling(library: str, place: int) -> str:
    return f"{library}.{_TYPES[library][place].partition('|')[0]}"
