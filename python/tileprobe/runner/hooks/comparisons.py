"""Watches the comparisons of NumPy and PyTorch, which hold the test's golden and its tolerance."""

import contextlib
import threading
from collections.abc import Iterator, Mapping
from typing import Any

from tileprobe.base import frames
from tileprobe.base.patching import Invocation, wrap
from tileprobe.runner.hooks import intent
from tileprobe.runner.hooks.signatures import COMPARISONS, Answer, Call, Comparison, Shapes
from tileprobe.runner.recorder import Recorder, Tolerance

__tracebackhide__ = True

# What the diagnosis cannot take, such as strings or an array of tolerances, stays the test's own business.
_UNREADABLE = (TypeError, ValueError, RuntimeError)

_thread = threading.local()


def install(recorder: Recorder) -> None:
    for function, comparison in COMPARISONS.items():
        wrap(function, _Watcher(recorder, comparison))


class _Watcher:
    def __init__(self, recorder: Recorder, comparison: Comparison) -> None:
        self._recorder = recorder
        self._comparison = comparison

    def __call__(self, invocation: Invocation) -> Any:
        if getattr(_thread, "comparing", False) or not frames.acts_for_user(invocation.caller):
            return invocation.proceed()
        _thread.comparing = True
        try:
            result = invocation.proceed()
        except Exception as error:
            self._note(invocation, passed=False, error=error)
            raise
        else:
            if self._recorder.launched:  # Until then the test prepares its data, and says nothing of a kernel.
                answer = self._comparison.answer
                self._note(invocation, None if answer is Answer.MASK else answer is Answer.RAISES or bool(result))
            return result
        finally:
            _thread.comparing = False

    def _note(self, invocation: Invocation, passed: bool | None, error: Exception | None = None) -> None:
        where = frames.location_of_call(invocation.caller)
        if intent.wants_difference(invocation.caller, invocation.real.__name__, raised=error is not None):
            if passed is not False:
                self._recorder.explain(where)
            return
        with contextlib.suppress(*_UNREADABLE):
            call = self._comparison.read(*invocation.arguments, **invocation.keywords)
            sides = call.actual, call.golden
            pairs = list(_leaves(*sides)) if self._comparison.nested else [sides]
            for pair in pairs:
                if passed is False and any(knows(pair, error, where) for knows in self._recorder.mismatch_listeners):
                    self._recorder.explain(where)
                    continue
                # A loop over single numbers would bury the report; only one that fails is of interest.
                if passed is not False and not any(frames.is_array(side) or isinstance(side, list) for side in pair):
                    continue
                with contextlib.suppress(*_UNREADABLE):
                    actual, golden = map(_as_array, pair)
                    shape = _common_shape(tuple(actual.shape), tuple(golden.shape), self._comparison.shapes)
                    if shape is None:
                        self._unequal_shapes(actual, golden, where)
                    elif error is None or isinstance(error, AssertionError):
                        tolerance = self._tolerance(call, actual, golden)
                        verdict = (
                            passed if passed or len(pairs) == 1 else None
                        )  # Any member may be the one that failed.
                        self._recorder.observe(
                            _expand(actual, shape), _expand(golden, shape), tolerance, verdict, where
                        )

    def _unequal_shapes(self, actual: Any, golden: Any, where: frames.Location | None) -> None:
        shapes = f"{list(actual.shape)} and {list(golden.shape)}"
        self._recorder.failed(f"the test compares arrays of unequal shapes, {shapes}", where)
        self._recorder.explain(where)

    def _tolerance(self, call: Call, actual: Any, golden: Any) -> Tolerance:
        if call.rtol is not None and call.atol is not None:
            return float(call.rtol), float(call.atol), bool(call.equal_nan)
        types = (str(side.dtype).removeprefix("torch.") for side in (actual, golden))
        rtols, atols = zip(*(self._comparison.defaults.get(name, (0.0, 0.0)) for name in types), strict=True)
        return max(rtols), max(atols), bool(call.equal_nan)


def _leaves(actual: Any, golden: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(actual, Mapping) and isinstance(golden, Mapping):
        for key in filter(golden.__contains__, actual):
            yield from _leaves(actual[key], golden[key])
    elif _holds_arrays(actual) and _holds_arrays(golden):
        for pair in zip(actual, golden, strict=False):
            yield from _leaves(*pair)
    else:
        yield actual, golden


def _holds_arrays(value: object) -> bool:
    """A list of plain numbers is one array, and not a container."""
    return isinstance(value, list | tuple) and any(
        frames.is_array(member) or isinstance(member, Mapping) or _holds_arrays(member) for member in value
    )


def _as_array(value: Any) -> Any:
    import numpy

    if hasattr(value, "mask"):
        raise TypeError("the elements under a mask are not compared")
    return value if frames.is_array(value) else numpy.asarray(value)


def _common_shape(actual: tuple[int, ...], golden: tuple[int, ...], rule: Shapes) -> tuple[int, ...] | None:
    import numpy

    if actual == golden:
        return actual
    if rule is Shapes.BROADCAST or (rule is Shapes.EQUAL_OR_SCALAR and () in (actual, golden)):
        with contextlib.suppress(ValueError):
            return numpy.broadcast_shapes(actual, golden)
    return None


def _expand(array: Any, shape: tuple[int, ...]) -> Any:
    import numpy

    if tuple(array.shape) == shape:
        return array
    return numpy.broadcast_to(array, shape) if isinstance(array, numpy.ndarray) else array.expand(shape)
