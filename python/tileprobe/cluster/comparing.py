"""`tileprobe compare`, as jobs."""

import functools
from typing import NamedTuple

from tileprobe import _core
from tileprobe.cluster import batches

_STEP = "comparing"


class Request(NamedTuple):
    actual: str
    golden: str
    rtol: float | None
    atol: float | None
    dtype: str | None
    shape: str | None
    standard: str | None
    peer: str | None


def compare(request: Request, scheduler: str | None) -> _core.Report:
    plan = _core.plan_comparison(*request)
    if scheduler is None:
        batches.here(_STEP, plan.size, plan.run)
    else:
        remote = functools.partial(functools.partial, _run_batch, request, plan.fingerprint)
        for begin, end, results in batches.on_cluster(scheduler, _STEP, plan.size, remote):
            plan.take(begin, end, results)
    return plan.conclude()


@functools.cache
def _plan_for(request: Request, fingerprint: int) -> _core.Plan:
    plan = _core.plan_comparison(*request)
    if plan.fingerprint != fingerprint:
        raise _core.InputError(
            f"a Dask worker sees other files in {request.actual} or {request.golden} than this machine"
        )
    return plan


def _run_batch(request: Request, fingerprint: int, begin: int, end: int) -> bytes:
    plan = _plan_for(request, fingerprint)
    plan.run(begin, end)
    return plan.give(begin, end)
