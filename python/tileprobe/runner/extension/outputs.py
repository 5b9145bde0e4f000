"""What is wrong with an operator's results before any number is: their kind, shape or type, or that none is written."""

import re
from typing import Any, NamedTuple

from tileprobe import _core
from tileprobe.base import frames
from tileprobe.base.frames import Location
from tileprobe.base.poison import is_unwritten
from tileprobe.runner.extension.observed import Observed
from tileprobe.runner.recorder import Recorder
from tileprobe.runner.witness import Witness

_ORIGIN = "_tileprobe_origin"
_ABOUT_TYPES = re.compile(r"attribute 'dtype' do not match|^\w+ did not match \w+$")  # In PyTorch's words.


def line_of(stack: bytes) -> Location | None:
    return next(iter(_core.extension.lines(stack)), None) if stack else None


def note_origin(tensor: Any, stack: bytes) -> None:
    setattr(tensor, _ORIGIN, stack)


def origin_of(value: Any) -> Location | None:
    """The line of host code that made this tensor."""
    return line_of(getattr(value, _ORIGIN, b""))


def difference(name: str, actual: Any, golden: Any, where: Location | None, made: Location | None) -> Observed | None:
    """`where` compares them, and `made` makes `actual`."""
    if not frames.is_array(actual):
        what, has, wanted = "is no tensor", f"a {type(actual).__name__}", "a tensor"
        has = "None" if actual is None else has
    elif tuple(actual.shape) != tuple(golden.shape):
        what, has, wanted = "has the wrong shape", str(list(actual.shape)), str(list(golden.shape))
    elif _type_of(actual) != _type_of(golden):
        what, has, wanted = "has the wrong type", _type_of(actual), _type_of(golden)
    else:
        return None
    return mismatch(f"{name} {what}: {has}, where the reference gives {wanted}", has, wanted, where, made)


def mismatch(message: str, has: str, wanted: str, where: Location | None, made: Location | None) -> Observed:
    return Observed(
        cause="argument-mismatch",
        message=message,
        location=made or where,
        label=f"gives {has}",
        fix=f"return {wanted}, as the reference does",
        experiment="The comparison with the reference observed it.",
        related=[(where, f"expects {wanted}")] if made and where and where != made else [],
    )


def _type_of(array: Any) -> str:
    return str(array.dtype).removeprefix("torch.")


class _Return(NamedTuple):
    operator: str
    results: list[Any]
    has_launched: bool


class Outputs:
    """Knows the last call into host code, which a failure of the test most likely concerns."""

    def __init__(self, witness: Witness) -> None:
        self._recorder = witness if isinstance(witness, Recorder) else None
        self._last: _Return | None = None
        if self._recorder:
            self._recorder.failure_listeners.append(self._explain_idleness)
            self._recorder.mismatch_listeners.append(self._explain_mismatch)

    @property
    def launches(self) -> int:
        return self._recorder.launches if self._recorder else 0

    def returned(self, operator: str, result: Any, has_launched: bool) -> None:
        if self._recorder:
            self._last = _Return(operator, list(result) if isinstance(result, tuple | list) else [result], has_launched)

    def _explain_idleness(self, reason: str, where: Location | None) -> None:
        last, self._last = self._last, None
        if last is None or last.has_launched or self._recorder is None:
            return
        unwritten = next((each for each in last.results if frames.is_array(each) and is_unwritten(each)), None)
        message = f"{last.operator} returns without launching a kernel"
        message += "" if unwritten is None else ", so nothing writes its output"
        made = next(filter(None, map(origin_of, [unwritten, *last.results])), where)
        if not self._recorder.launched:
            self._recorder.blocked(("no-launch", message, made))
        elif unwritten is not None:
            fix = "launch a kernel on this path too, or refuse these arguments"
            seen = "The output still holds what was there when it was allocated."
            _core.extension.report(Observed("unwritten-output", message, made, "allocates the output", fix, seen))

    def _explain_mismatch(self, sides: tuple[Any, Any], error: Exception | None, where: Location | None) -> bool:
        """A test may well compare unequal types by their values, so those count only if it refused them."""
        for actual, golden in (sides, sides[::-1]) if self._last else ():
            assert self._last
            for result in (each for each in self._last.results if frames.is_array(golden) and _is_like(actual, each)):
                if _shapes_agree(actual, golden) and not _ABOUT_TYPES.search(str(error or "").partition("\n")[0]):
                    return False
                if found := difference(
                    f"the output of {self._last.operator}", actual, golden, where, origin_of(result)
                ):
                    _core.extension.report(found)
                    return True
        return False


def _is_like(compared: Any, result: Any) -> bool:
    """Tests move a result to the host first."""
    if not (frames.is_array(compared) and frames.is_array(result)):
        return compared is result
    return tuple(compared.shape) == tuple(result.shape) and _type_of(compared) == _type_of(result)


def _shapes_agree(actual: Any, golden: Any) -> bool:
    """Or may be broadcast to agree, by a call that then compares their values."""
    return frames.is_array(actual) and (tuple(actual.shape) == tuple(golden.shape) or not golden.shape)
