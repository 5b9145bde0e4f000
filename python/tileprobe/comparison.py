"""`tileprobe.compare`: the error analysis of two arrays."""

import json
from typing import Any

from tileprobe import _core

__all__ = ["Comparison", "Record", "compare"]

# JSON holds these as strings when they are not finite.
_NUMBERS = frozenset({"actual", "golden", "max_abs", "mean_abs", "max_rel", "factor", "rtol", "atol", "value", "limit"})


class Record(dict[str, Any]):
    """An object of the JSON report, whose keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"there is no field {name!r}; the fields are {', '.join(self)}") from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


class Comparison(Record):
    """One entry of a report's `comparisons`. It is true if it passes, and prints as the full analysis."""

    def __init__(self, fields: dict[str, Any], text: str, html: str | None = None) -> None:
        super().__init__(fields)
        self._html = html
        self._text = text

    def __bool__(self) -> bool:
        return bool(self.passed)

    def __str__(self) -> str:
        return self._text

    def _repr_html_(self) -> str | None:
        return self._html

    def __repr__(self) -> str:
        kinds = [pattern.kind for pattern in self.patterns]
        return (
            f"Comparison(count={self.count}, mismatches={self.mismatches}, max_abs={self.max_abs:g}, patterns={kinds})"
        )


def compare(
    actual: object,
    golden: object,
    rtol: float | None = None,
    atol: float | None = None,
    *,
    standard: str | None = None,
    peer: object = None,
) -> Comparison:
    """Analyses the error between two NumPy arrays or torch tensors of one shape, without copying them.

    An element matches if `abs(actual - golden) <= atol + rtol * abs(golden)`. A tolerance that is not given fits the
    coarser of the two types. Unequal shapes and unsupported types raise a `ValueError`.

    With `standard`, that acceptance standard decides instead. Some hold the actual against a `peer`: another device's
    result for the same golden.
    """
    fields, text, html = _core.compare(actual, golden, _number(rtol), _number(atol), standard, peer)
    return Comparison(json.loads(fields, object_pairs_hook=_record), text.rstrip("\n"), html)


def _number(value: float | None) -> float | None:
    return None if value is None else float(value)


def _record(pairs: list[tuple[str, Any]]) -> Record:
    return Record((key, float(value) if key in _NUMBERS else value) for key, value in pairs)
