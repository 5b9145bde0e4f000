"""A fault that shows outside any launch: in a library's file, or in what an operator returns."""

from collections.abc import Sequence
from typing import NamedTuple

from tileprobe.base.frames import Location


class Observed(NamedTuple):
    """The core reads these fields by their places."""

    cause: str
    message: str
    location: Location | None
    label: str  # What that line does.
    fix: str
    experiment: str
    related: Sequence[tuple[Location, str]] = ()
