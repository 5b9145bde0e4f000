"""Sweeps the shapes of a call that a native test makes, through the operator's own tiling function.

The test's golden holds for its own shapes alone, so each run is judged by what holds for any.
"""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from tileprobe import _core, ascendc
from tileprobe.runner.inquiry import Inquiry
from tileprobe.runner.job import Job
from tileprobe.runner.operators import calling, layout, running
from tileprobe.runner.operators.description import Call, Tensor
from tileprobe.runner.recorder import Recorder
from tileprobe.runner.reproducing.focus import Focus
from tileprobe.runner.reproducing.sweeping import MOST_SIZES, Point, Sweep
from tileprobe.runner.trial import Outcome, Trial

_STALE = 77  # What an output holds before a call.
_ROUGHLY = (0.02, 0.02, True)  # Another tiling may add in another order.


class _Caller:
    """Calls the operator as the test did, at one set of sizes."""

    def __init__(self, operator: calling.CustomOperator, call: Call, resized: dict[int, int]) -> None:
        self._operator, self._call, self._resized = operator, call, resized
        self._random = np.random.default_rng(0)

    def shape(self, tensor: Tensor) -> list[int]:
        return [self._resized.get(size, size) for size in tensor.shape]

    def as_written(self) -> "_Caller":
        return _Caller(self._operator, self._call, {})

    def draw(self) -> list[list[Any]]:
        """Floats lie in the domain of most functions, and integers are valid as indices."""

        def values(tensor: Tensor) -> Any:
            is_float = "FLOAT" in tensor.type or tensor.type in ("DT_BF16", "DT_DOUBLE")
            drawn = self._random.uniform(0.1, 0.9, self.shape(tensor)) * is_float
            return np.asarray(drawn).astype(calling.numpy_type(tensor.type))

        return [[values(tensor) for tensor in group] for group in self._call.inputs]

    def pick(self, count: int) -> Any:
        return self._random.integers(count, size=self.shape(self._call.outputs[0][0]))

    def run(self, inputs: list[list[Any]], stale: int) -> list[Any]:
        op = self._operator.definition
        given = {each.name: group for each, group in zip(op.inputs, inputs, strict=False) if group}
        given |= {each.name: value for each, value in zip(op.attributes, self._call.attributes, strict=False)}
        outputs = [
            [np.full(self.shape(tensor), stale, calling.numpy_type(tensor.type)) for tensor in group]
            for group in self._call.outputs
        ]
        for parameter, group in zip(op.outputs, outputs, strict=False):
            group[:] = [array.copy() for array in given.get(parameter.name, group)]
            given[parameter.name] = group
        self._operator(**given)
        return [array for group in outputs for array in group]


_Pairs = Iterator[tuple[Any, Any]]


def _by_elements(caller: _Caller) -> _Pairs:
    known = caller.as_written()
    inputs = known.draw()
    outputs = known.run(inputs, _STALE)
    picks = caller.pick(outputs[0].size)
    actual = caller.run([[array.reshape(-1)[picks] for array in group] for group in inputs], 0)
    return zip(actual, (array.reshape(-1)[picks] for array in outputs), strict=True)


def _by_contents(caller: _Caller) -> _Pairs:
    inputs = caller.draw()
    first = caller.run(inputs, 0)
    return zip(caller.run(inputs, _STALE), first, strict=True)


def _by_checks(caller: _Caller) -> _Pairs:
    caller.run(caller.draw(), 0)
    return iter(())


class _Oracle(NamedTuple):
    pairs: Callable[[_Caller], _Pairs]
    assumption: str


# The first that holds at the test's own shapes is taken.
_ORACLES = (
    _Oracle(_by_elements, "each element was held against what the operator makes of it at the test's own shapes"),
    _Oracle(_by_contents, "other shapes have no golden, so only the checks ran, and a test for unwritten outputs"),
    _Oracle(_by_checks, "other shapes have no golden, so only the checks ran"),
)


class OperatorSweep(Sweep):
    def __init__(self, inquiry: Inquiry) -> None:
        calls = [(folder, names, Call.of(*call)) for folder, names, call in inquiry.first.facts.operator_calls]
        calls = [each for each in calls if not any(tensor.is_read_on_host for tensor in _tensors(each[2]))]
        if not calls:
            raise _core.InputError(
                "the tiling function reads the values of an input, so its shapes cannot be varied alone"
            )
        self._folder, self._names, self._call = max(calls, key=lambda each: _largest(each[2]))
        tensors = _tensors(self._call)
        is_uniform = all(tensor.shape == tensors[0].shape for tensor in tensors) and len(tensors[0].shape) > 0
        self._oracles = _ORACLES[0 if is_uniform else 1 :]
        self._oracle = self._oracles[0]
        super().__init__(inquiry, Focus(None, Trial()))

    def _find_sizes(self) -> dict[str, int | None]:
        named = {
            f"{name}[{axis}]": size
            for name, group in zip(self._names, self._call.inputs, strict=False)
            for axis, size in enumerate(group[0].shape if group else ())
        }
        if unknown := [name for name in self._wanted if name not in named]:
            raise _core.InputError(f"--vary {unknown[0]}: the operator's axes are {', '.join(named)}")
        if not all(value.isdecimal() for values in self._wanted.values() for value in values):
            raise _core.InputError("--vary takes whole numbers for an operator's axes")
        if self._wanted:
            return {name: named[name] for name in self._wanted}
        listed = (value if isinstance(value, list) else [value] for value in self._call.attributes)
        numbers = [float(item) for items in listed for item in items if isinstance(item, int | float)]
        names = {size: name for name, size in reversed(named.items())}
        free = _core.bundle.free_lengths(_shapes(self._call.inputs), _shapes(self._call.outputs), numbers)
        if not (chosen := [size for size in free if size in names]):
            raise _core.InputError(
                f"no axis is free of the others for sure; choose with --vary among {', '.join(named)}"
            )
        return {names[size]: size for size in chosen[:MOST_SIZES]}

    def _named_types(self, names: object) -> dict[str, tuple[str, int]]:
        return {}

    def _hard_inputs(self) -> Iterator[Point]:
        return iter(())

    def _baseline(self) -> Outcome:
        for oracle in self._oracles:
            self._oracle = oracle
            (outcome,) = self._inquiry.run_all([self._trial_at({})._replace(after=self._boundaries)])
            if outcome.passed:
                break
        return outcome._replace(report=self._inquiry.report) if self._inquiry.report.verdict == "bug" else outcome

    def _boundaries(self) -> object:
        shapes = _shapes(self._call.inputs + self._call.outputs)
        return {name: _core.bundle.operator_sizes_around(size or 0, shapes) for name, size in self._originals.items()}

    def _point(self, name: str, value: object, why: str) -> Point:
        return Point(name, str(value), why, self._trial_at({self._originals[name] or 0: int(str(value))}))

    def _trial_at(self, resized: dict[int, int]) -> Trial:
        job = self._inquiry.job
        program = functools.partial(_run, job, self._folder, self._call, resized, self._oracle)
        return Trial(job=job._replace(program=program, goldens=[]))


def _tensors(call: Call) -> list[Tensor]:
    return [tensor for group in call.inputs + call.outputs for tensor in group]


def _shapes(groups: list[list[Tensor]]) -> list[list[int]]:
    return [tensor.shape for group in groups for tensor in group]


def _largest(call: Call) -> int:
    return max((math.prod(tensor.shape) for tensor in _tensors(call)), default=0)


def _run(job: Job, folder: str, call: Call, resized: dict[int, int], oracle: _Oracle, recorder: Recorder) -> int:
    recorder.assume(oracle.assumption)
    try:
        operator = calling.CustomOperator(running.workshop_for(layout.package_at(folder), job, recorder), call.operator)
        for actual, expected in oracle.pairs(_Caller(operator, call, resized)):
            holds = np.allclose(actual.astype(float), expected.astype(float), *_ROUGHLY)
            recorder.observe(actual, expected, _ROUGHLY, holds, None)
            if not holds:
                recorder.failed("an output differs from what the operator gives otherwise")
    except (ascendc.CompileError, ascendc.KernelError) as error:
        recorder.raised(error)
    except _core.InputError as error:
        recorder.blocked(("exception", str(error), None))
    return 0 if recorder.passed else 1
