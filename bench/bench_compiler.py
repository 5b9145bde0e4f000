"""The compiler: what verifying every pass costs, and how compiling grows with the number of tile ops."""

import math
from collections.abc import Iterator

import torch
from bench_pypto import DEPTH, HEADS, LENGTH, attention
from harness import Figure, peak_mib, seconds

import tileprobe.pypto as pypto
from tileprobe import _core, passes

SMALL, LARGE = 10_000, 100_000
TILE_ROWS, WIDTH = 8, 64
# A load, eight operations and a store.
OPS_PER_TILE = 10


def bench_pass_verification() -> Iterator[Figure]:
    """Each run captures and compiles anew, as a command does."""
    _core.configure_device(soc="", auto_sync=True, seed=0, timeout=0, keep_history=False)
    q, k, v = torch.randn(3, HEADS * LENGTH, DEPTH)
    y = torch.empty_like(q)

    def run(verify: bool) -> None:
        with passes.options(full=True, verify=verify):
            pypto.frontend.jit(attention.__wrapped__)(q, k, v, y)

    ours, peer = seconds(lambda: run(True), repeats=3), seconds(lambda: run(False), repeats=3)
    yield Figure("verifying every pass of attention, 8 x 1024 x 128", ours, "one --full run", peer, within_times=10)


def one_body(tile_ops: int) -> "_core.ir.Graph":
    """Work without a loop, so that all its tiles are in one body."""
    shape = [tile_ops // OPS_PER_TILE * TILE_ROWS, WIDTH]
    builder = _core.ir.Builder("chain")
    x, out = (builder.parameter("fp32", shape, name) for name in ("x", "out"))
    hints = {"vec_tile": [TILE_ROWS, WIDTH]}
    value = x
    for operation in ("add", "mul", "sub", "max") * 2:
        (value,), _ = builder.add(0, operation, [value, x], hints, 0)
    builder.add(0, "move", [out, value], hints, 0)
    return builder.finish(0)


def compile_graph(graph: "_core.ir.Graph") -> None:
    if failure := _core.driver.Kernel(graph, False, [], False).failure:
        raise RuntimeError(failure[1])


def bench_compile_growth() -> Iterator[Figure]:
    allowed = LARGE * math.log(LARGE) / (SMALL * math.log(SMALL))
    graphs = [one_body(SMALL), one_body(LARGE)]
    work, peer = f"compiling {LARGE:,} tile ops", f"{SMALL:,} tile ops"
    small, large = (seconds(lambda graph=graph: compile_graph(graph), repeats=3) for graph in graphs)
    yield Figure(work, large, peer, small, within_times=allowed)
    small, large = (peak_mib(lambda graph=graph: compile_graph(graph)) for graph in graphs)
    yield Figure(f"{work}, memory", large, peer, small, unit="MiB", within_times=allowed)
