"""`tileprobe dump convert`, as jobs."""

import functools

from tileprobe import _core
from tileprobe.cluster import batches

_STEP = "converting"

Jobs = list[tuple[bytes, bytes]]
Options = tuple[str, list[int] | None, str | None]  # The layout, the shape and the slot.


def convert(jobs: Jobs, options: Options, scheduler: str | None) -> list[bytes]:
    """The batches' outcomes, in order."""
    if scheduler is None:
        return batches.here(_STEP, len(jobs), lambda begin, end: _run_batch(jobs[begin:end], options))
    done = batches.on_cluster(
        scheduler, _STEP, len(jobs), lambda begin, end: functools.partial(_run_batch, jobs[begin:end], options)
    )
    return [outcome for _, _, outcome in done]


def _run_batch(jobs: Jobs, options: Options) -> bytes:
    return _core.dumps.convert(jobs, *options)
