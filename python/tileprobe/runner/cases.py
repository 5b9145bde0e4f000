"""Keeps track of the cases of a pytest suite or an agent task, and picks those that a search needs."""

import collections
import enum
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tileprobe import _core
from tileprobe.runner.trial import Case, Launch

_MOST_LAUNCHES = 256
_MOST_AXES = 8
_LONGEST_TRAIT = 40
_MOST_GROUPS = 6
_CHEAP_ELEMENTS = 1 << 18  # Failing cases are recorded up to this total, whether or not they look alike.


def launches_since(first: int) -> list[Launch]:
    return [Launch._make(launch) for launch in _core.guide.launches(first)[-_MOST_LAUNCHES:]]


class Roll:
    """Also a pytest plugin."""

    def __init__(self, only: Sequence[str], launch_count: Callable[[], int]) -> None:
        self.cases: list[Case] = []
        self._only = only
        self._launch_count = launch_count
        self._started: dict[str, Case] = {}
        self._first_launch = 0
        self._failed = False

    def wants(self, key: str) -> bool:
        return not self._only or key in self._only

    def begin(self) -> None:
        self._first_launch = self._launch_count()
        self._failed = False

    def end(self, case: Case) -> None:
        if launches := launches_since(self._first_launch):
            failed = case.failed or any(launch.faults for launch in launches)
            self.cases.append(case._replace(failed=failed, launches=launches))

    def pytest_collection_finish(self, session: Any) -> None:
        numbers: collections.Counter[str] = collections.Counter()
        for item in session.items:
            function = item.nodeid.partition("[")[0].rpartition("/")[2]  # The mirror may have another root folder.
            parameters = getattr(getattr(item, "callspec", None), "params", {})
            traits = [trait for name, value in parameters.items() for trait in _traits(name, value)]
            self._started[item.nodeid] = Case(f"{function}#{numbers[function]}", traits, False, ())
            numbers[function] += 1
        session.items[:] = [item for item in session.items if self.wants(self._started[item.nodeid].key)]

    def pytest_runtest_logstart(self) -> None:
        self.begin()

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._failed |= report.failed

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if nodeid in self._started:
            self.end(self._started[nodeid]._replace(failed=self._failed))


def failures(cases: Sequence[Case]) -> list[Case]:
    """The smallest first."""
    return sorted((case for case in cases if case.failed), key=lambda case: case.elements)


def representatives(cases: Sequence[Case]) -> list[Case]:
    """The smallest failure of each test function with each set of kernels and types."""
    groups: dict[object, Case] = {}
    for case in failures(cases):
        calls = {(each.kernel, each.faults > 0, *(dtype for dtype, _ in each.tensors)) for each in case.launches}
        groups.setdefault((case.function, frozenset(calls)), case)
    return list(groups.values())[:_MOST_GROUPS]


def worth_recording(cases: Sequence[Case]) -> list[Case]:
    chosen = representatives(cases)
    total = 0
    for case in failures(cases):
        total += case.elements
        if total <= _CHEAP_ELEMENTS and case not in chosen:
            chosen.append(case)
    return chosen


def _traits(name: str, value: object) -> Iterator[tuple[str, str]]:
    """Runs no code of the test's, so a value of its own class is no trait."""
    if isinstance(value, tuple | list) and len(value) <= _MOST_AXES:
        for index, member in enumerate(value):
            yield from _traits(f"{name}[{index}]", member)
    elif isinstance(value, type | enum.Enum):
        yield name, value.name if isinstance(value, enum.Enum) else value.__name__
    elif type(value) in (int, float, bool, str) or type(value).__name__.lower().endswith("dtype"):
        yield name, ascii(str(value).removeprefix("torch."))[1:-1][:_LONGEST_TRAIT]
