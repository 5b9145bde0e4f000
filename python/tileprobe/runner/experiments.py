"""Runs the guide's experiments, one variable at a time. The core says which are worth a run, and what they show."""

import functools
from collections.abc import Callable, Iterator

from tileprobe import _core
from tileprobe.runner import cases, shrinking
from tileprobe.runner.inquiry import Inquiry
from tileprobe.runner.trial import Case, Outcome, Trial
from tileprobe.runner.vary import sizes

guide = _core.guide
Readings = Iterator[_core.guide.Reading]

_OTHER_SEEDS = 2
_MOST_SIZES = 3
_TRIALS_FOR_A_SIZE = 10
_TRIALS_FOR_ALL_SIZES = 14
_MOST_BARRIERS = 6


def run(inquiry: Inquiry) -> None:
    """Publishes the report with them, even if the search is stopped."""
    _Experiments(inquiry).run()


class _Experiments:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self._job = inquiry.job
        self._facts = inquiry.first.facts

    def run(self) -> None:
        steps: dict[str, tuple[str, Callable[[], Readings]]] = {
            "seeds": ("other seeds", self._seeds),
            "schedules": ("another schedule", self._schedules),
            "one_block": ("experiment A: one block", self._one_block),
            "series": ("experiment A: the cores in series", self._series),
            "barriers": ("experiment B: full barriers", self._barriers),
            "inputs": ("experiment C: regular inputs", self._inputs),
            "sizes": ("experiment D: other sizes", self._sizes),
        }
        readings = list(self._suite())
        try:
            if self._inquiry.report.verdict == "inconclusive":
                self._control()
            for step, (title, experiment) in list(steps.items()):
                self._inquiry.begin(title)
                excuse = self._excuse(step)
                readings += [excuse] if excuse else experiment()
                del steps[step]
        finally:
            self._inquiry.publish(guide.with_readings(self._inquiry.report, [*readings, *map(guide.cut_off, steps)]))

    def _control(self) -> None:
        """A test that would pass a second time anyway must not credit that to an experiment."""
        self._inquiry.begin("running the test again")
        if reading := guide.read_repeat(self._baseline, self._try(Trial())[0].report):
            self._inquiry.publish(guide.with_readings(self._inquiry.report, [reading]))

    def _excuse(self, step: str) -> _core.guide.Reading | None:
        is_varied = step == "sizes" and bool(self._job.vary)
        is_demanded = is_varied or (self._job.all_experiments and self._inquiry.report.verdict != "pass")
        blocks = max((launch.blocks for launch in self._facts.launches), default=0)
        ask = functools.partial(guide.excuse, step, self._inquiry.report, blocks)
        return ask(True, is_demanded) or (ask(is_varied or bool(self._likely_sizes), True) if step == "sizes" else None)

    @functools.cached_property
    def _subject(self) -> tuple[Case | None, Outcome]:
        """The smallest case of a suite that shows the failure by itself, and its run without any change."""
        first = self._inquiry.first
        for case in cases.representatives(self._facts.cases) if len(self._facts.cases) > 1 else ():
            (alone,) = self._inquiry.run_all([Trial(only=(case.key,))])
            if guide.likeness(first.report, alone.report) is guide.Likeness.SAME:
                return case, alone
        return None, first

    @property
    def _baseline(self) -> _core.Report:
        return self._subject[1].report

    @functools.cached_property
    def _likely_sizes(self) -> list[sizes.Size]:
        return sizes.likely_sizes(self._facts, self._subject[0])[:_MOST_SIZES]

    def _try(self, *trials: Trial) -> list[Outcome]:
        case = self._subject[0]
        only, seeks_repairs = (case.key,) if case else (), self._facts.has_repaired
        return self._inquiry.run_all(trial._replace(only=only, seeks_repairs=seeks_repairs) for trial in trials)

    def _intervene(self, **interventions: object) -> Outcome:
        return self._try(Trial(interventions=interventions))[0]

    def _suite(self) -> Readings:
        functions = [case.function for case in cases.failures(self._facts.cases)[:1]]
        siblings = [(list(case.traits), case.failed) for case in self._facts.cases if case.function in functions]
        if reading := guide.read_suite(self._inquiry.first.report, siblings):
            yield reading

    def _seeds(self) -> Readings:
        others = self._try(*(Trial(device_seed=(self._job.seed + 1 + n) % 2**64) for n in range(_OTHER_SEEDS)))
        yield guide.read_stability("seeds", self._baseline, [other.report for other in others])

    def _schedules(self) -> Readings:
        yield guide.read_stability("schedules", self._baseline, [self._intervene(reverse_cores=True).report])

    def _one_block(self) -> Readings:
        alone = self._intervene(one_block=True)
        before, after = (sum(each.written for each in run.facts.launches) for run in (self._subject[1], alone))
        yield guide.read_one_block(self._baseline, alone.report, after >= before)

    def _series(self) -> Readings:
        yield guide.read_series(self._baseline, self._intervene(cores_in_series=True).report)

    def _barriers(self) -> Readings:
        lines = guide.barrier_candidates(self._baseline)
        if len(lines) > _MOST_BARRIERS:
            lines = []
        choices = [True, lines] if lines else [True]
        everywhere, *at_lines = self._try(*(Trial(interventions={"barriers": choice}) for choice in choices))
        needed = lines if at_lines and guide.is_in_order(at_lines[0].report) else []
        for line in list(needed):
            fewer = [other for other in needed if other != line]
            if fewer and guide.is_in_order(self._intervene(barriers=fewer).report):
                needed = fewer
        yield guide.read_barriers(self._baseline, everywhere.report, needed)

    def _inputs(self) -> Readings:
        (random,) = self._try(Trial(inputs="random"))
        if not random.facts.draws or (self._inquiry.report.verdict == "acceptable" and not self._job.all_experiments):
            yield guide.read_random_inputs(self._baseline, random.facts.draws, random.report)
            return
        ones, ramp = self._try(Trial(inputs="ones"), Trial(inputs="ramp"))
        yield guide.read_inputs(self._baseline, ones.facts.draws, ones.report, ramp.report, random.report)

    def _sizes(self) -> Readings:
        wanted = self._job.vary or [(size.name, []) for size in self._likely_sizes]
        left = _TRIALS_FOR_A_SIZE * len(wanted) if self._job.vary else _TRIALS_FOR_ALL_SIZES
        for name, values in wanted:
            original = sizes.value_of(name, self._facts, self._subject[0])
            if values:
                outcomes = self._try(*(Trial(overrides={name: value}) for value in values))
                runs = list(
                    zip(values, (guide.likeness(self._baseline, each.report) for each in outcomes), strict=True)
                )
            elif left > 0:
                attempt = functools.partial(self._resized, name)
                tried = shrinking.search(original or 0, attempt, min(left, _TRIALS_FOR_A_SIZE))
                runs = [(str(value), outcome) for value, outcome in tried.items()]
                left -= len(runs)
            else:
                return
            yield guide.read_sizes(self._baseline, name, "" if original is None else str(original), runs)

    def _resized(self, name: str, value: int) -> _core.guide.Likeness | None:
        (outcome,) = self._try(Trial(overrides={name: value}))
        return None if outcome.timed_out else guide.likeness(self._baseline, outcome.report)
