"""Conversions of the 4-bit floats, which the graph holds as int4: a sign, and the rank of one of 8 magnitudes."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

_RANKS = 8
# For each run of evenly spaced magnitudes: the spacing, and the rank that 0 would have on that line.
_RUNS = {"fp4_e2m1": [(0.5, 0), (1.0, 2), (2.0, 4)], "fp4_e1m2": [(0.25, 0)]}


class Fp4(NamedTuple):
    """One format, and a dialect's way to make a node, to make an fp32 constant, and to name fp32."""

    format: str
    emit: Callable[..., Any]
    constant: Callable[[float], Any]
    fp32: object

    def encode(self, x: object, dtype: object) -> Any:
        """`x` is fp32 that holds 16-bit values. Ties go to the even rank; the too large and NaN get the highest."""
        emit = self.emit
        size = emit("abs", x)
        top = self.constant(float(_RANKS - 1))
        lines = [self._with("add", self._with("div", size, spacing), origin) for spacing, origin in _RUNS[self.format]]
        rank = functools.reduce(functools.partial(emit, "min"), lines)
        rank = emit("cast", emit("where", emit("lt", rank, top), rank, top), dtype=self.fp32, round="nearest_even")
        return emit("cast", emit("sub", rank, self._with("mul", emit("signbit", x), _RANKS)), dtype=dtype)

    def decode(self, x: object) -> Any:
        """The values, in fp32."""
        emit = self.emit
        code = emit("cast", x, dtype=self.fp32)
        is_negative = self._with("lt", code, 0)
        rank = emit("where", is_negative, self._with("add", code, _RANKS), code)
        lines = [self._with("mul", self._with("sub", rank, origin), spacing) for spacing, origin in _RUNS[self.format]]
        size = functools.reduce(functools.partial(emit, "max"), lines)
        return emit("where", is_negative, self._with("mul", size, -1), size)

    def _with(self, operation: str, x: object, number: float) -> Any:
        return self.emit(operation, x, self.constant(float(number)))
