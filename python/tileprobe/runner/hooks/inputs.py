"""Replaces the random numbers that the test asks for, so that its kernel and its reference both get the new ones."""

import sys
from collections.abc import Callable
from typing import Any

from tileprobe.base import frames
from tileprobe.base.patching import Invocation, on_import, wrap

Fill = Callable[[Any], Any]  # From the numbers that were drawn, as a flat float64 array, to those that the test gets.

_TORCH = (
    *("rand", "randn", "randint", "normal"),
    *("rand_like", "randn_like", "randint_like", "Tensor.uniform_", "Tensor.normal_"),
)
_NUMPY = ("rand", "randn", "randint", "integers", "random", "random_sample", "uniform", "normal", "standard_normal")
_REDRAW = "random"


def _ones(drawn: Any) -> Any:
    """Where the test's range is far from 1, its middle stands in."""
    low, high = drawn.min(), drawn.max()
    is_near = drawn.size < 16 or low - (high - low) / 8 <= 1 <= high + (high - low) / 8
    return drawn * 0 + (1 if is_near else (low + high) / 2)


def _ramp(drawn: Any) -> Any:
    """It stays within the test's range, where `arange` would overflow a half or leave a function's domain."""
    return sys.modules["numpy"].linspace(drawn.min(), drawn.max(), drawn.size)


_FILLS: dict[str, Fill] = {"ones": _ones, "ramp": _ramp}


class Replacement:
    def __init__(self, inputs: str | Fill) -> None:
        self.draws = 0
        self._fill = None if inputs == _REDRAW else _FILLS[inputs] if isinstance(inputs, str) else inputs
        for name in _TORCH:
            wrap(f"torch:{name}", self._around)
        for name in _NUMPY:
            wrap(f"numpy.random:{name}", self._around)
        on_import("numpy.random", self._replace_generators)

    def _around(self, call: Invocation) -> Any:
        drawn = call.proceed()
        if not (frames.acts_for_user(call.caller) and frames.is_array(drawn)):
            return drawn
        if self._fill is None:
            self.draws += 1
            return call.proceed()
        self.draws += _overwrite(drawn, self._fill)
        return drawn

    def _replace_generators(self, random: Any) -> None:
        """Their methods cannot be replaced, but those of a subclass can."""

        def method(real: Callable[..., Any]) -> Callable[..., Any]:
            return lambda *arguments, **keywords: self._around(Invocation(sys._getframe(1), real, arguments, keywords))

        def subclass(real: type) -> type:
            methods = {name: method(getattr(real, name)) for name in _NUMPY if hasattr(real, name)}
            return type(real.__name__, (real,), methods)

        random.Generator, random.RandomState = subclass(random.Generator), subclass(random.RandomState)
        wrap("numpy.random:default_rng", lambda call: random.Generator(call.proceed().bit_generator))


def _overwrite(array: Any, fill: Fill) -> bool:
    """Leaves wide integers alone unless some are negative, since they may be indices or lengths."""
    import numpy

    is_numpy = isinstance(array, numpy.ndarray)
    type_name = str(array.dtype)
    if "complex" in type_name or "bool" in type_name or 0 in array.shape:
        return False
    drawn = (array.astype(float) if is_numpy else array.detach().cpu().double().numpy()).ravel()
    if "float" not in type_name and not type_name.endswith("int8") and drawn.min() >= 0:
        return False
    values = numpy.array(fill(drawn), float).reshape(array.shape)
    if is_numpy:
        array[...] = values
    else:
        array.detach().copy_(sys.modules["torch"].from_numpy(values))
    return True
