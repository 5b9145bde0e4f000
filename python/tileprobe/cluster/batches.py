"""Cuts numbered jobs into batches, and shows their progress."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from tileprobe.base.progress import Progress

T = TypeVar("T")

_FIRST_BATCH = 16  # As many as the core has threads at most.
_SECONDS_FOR_A_BATCH = 0.2
_BATCHES_FOR_A_THREAD = 16  # A lost worker then costs little, and the bar moves.
_LARGEST_REMOTE_BATCH = 1000


@contextlib.contextmanager
def _bar(step: str, count: int) -> Iterator[Progress]:
    progress = Progress()
    progress.begin(step, count)
    try:
        yield progress
    finally:
        progress.clear()


def here(step: str, count: int, run: Callable[[int, int], T]) -> list[T]:
    """Calls `run(begin, end)`, which has the core's threads, for one batch after another."""
    results, size = [], _FIRST_BATCH
    with _bar(step, count) as progress:
        while (begin := progress.done) < count:
            start, end = time.monotonic(), min(begin + size, count)
            results.append(run(begin, end))
            progress.done = end
            progress.tick()
            is_quick = time.monotonic() - start < _SECONDS_FOR_A_BATCH
            size = 2 * size if is_quick else max(size // 2, _FIRST_BATCH)
    return results


def on_cluster(
    address: str, step: str, count: int, call_for: Callable[[int, int], Callable[[], T]]
) -> list[tuple[int, int, T]]:
    """`call_for(begin, end)` gives what a worker is to call for a batch. The batches come back in order."""
    from tileprobe.cluster.session import Session

    with Session(address) as session, _bar(step, count) as progress:
        size = min(count // (_BATCHES_FOR_A_THREAD * session.threads) + 1, _LARGEST_REMOTE_BATCH)
        spans = [(begin, min(begin + size, count)) for begin in range(0, count, size)]

        def tick(finished: int) -> None:
            progress.done = min(finished * size, count)
            progress.tick()

        results = session.run([call_for(*span) for span in spans], tick)
    return [(*span, result) for span, result in zip(spans, results, strict=True)]
