"""Records Python code that branches on run-time conditions, by running it once for each path.

    a = f(x)                 a = f(x)
    if cond(c): b = g(a)     if c:  b = g(a); h(b)
    else:       b = a    =>  else:  h(a)
    h(b)

A later run gets the first run's answers until it reaches its own fork, so that the graph is a tree.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from tileprobe.pypto.error import WRONG_CALL, rejected, unsupported

MOST_PATHS = 4096

_T = TypeVar("_T")


class Paths:
    """The paths through one body: a loop's, or the kernel's."""

    def __init__(self, outer: "Paths | None") -> None:
        self._outer = outer
        self._answers: list[tuple[str, Any]] = []
        self._answered = 0
        self._turns: list[tuple[bool, int]] = []  # At each fork: the way taken, and the answers up to there.
        self._turned = 0
        self._count = 1

    def once(self, what: str, action: Callable[[], _T]) -> _T:
        """Does `action`, unless an earlier path has done it at this point."""
        if self._answered == len(self._answers):
            self._answers.append((what, self._outer.once(what, action) if self._outer else action()))
        done, answer = self._answers[self._answered]
        if done != what:
            raise rejected(
                WRONG_CALL, f"this body is run once for each branch, and did `{done}` here, but now `{what}`"
            )
        self._answered += 1
        return answer  # type: ignore[no-any-return]

    def turn(self) -> bool:
        """Which way this path goes at the fork just recorded."""
        if self._turned == len(self._turns):
            self._turns.append((True, self._answered))
        self._turned += 1
        return self._turns[self._turned - 1][0]

    def advance(self) -> bool:
        """Prepares the next path. False if there is none."""
        while self._turns and not self._turns[-1][0]:
            self._turns.pop()
        if not self._turns:
            return False
        self._count += 1
        if self._count > MOST_PATHS:
            raise unsupported(f"a body with more than {MOST_PATHS} paths through its run-time branches")
        shared = self._turns.pop()[1]
        self._turns.append((False, shared))
        del self._answers[shared:]
        self._answered = self._turned = 0
        return True
