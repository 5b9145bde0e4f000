"""What a benchmark is made of.

A file `bench_TOPIC.py` holds functions named `bench_*`. Each measures tileprobe and a peer, and yields a `Figure`.
"""

import ctypes
import gc
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Action = Callable[[], object]


@dataclass(frozen=True)
class Figure:
    """Our measurement, beside a peer's if it has one. It has at most one target."""

    work: str
    ours: float
    peer_name: str = ""
    peer: float = 0
    unit: str = "s"  # Or "MiB", "%", or "x" for a ratio.
    times_faster: float | None = None  # Target: peer / ours is at least this.
    within_times: float | None = None  # Target: ours / peer is at most this.
    under: float | None = None  # Target: ours is less than this.
    between: tuple[float, float] | None = None  # Target: ours is in this range, ends included.

    @property
    def met(self) -> bool | None:
        if self.times_faster is not None:
            return self.peer >= self.times_faster * self.ours
        if self.within_times is not None:
            return self.ours <= self.within_times * self.peer
        if self.between is not None:
            return self.between[0] <= self.ours <= self.between[1]
        return None if self.under is None else self.ours < self.under


def seconds(action: Action, repeats: int = 5) -> float:
    """The shortest wall time, which is the one that other processes disturbed least."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_mib(action: Action) -> float:
    """How far the resident memory of this process rises during the action."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # Memory that the allocator kept would be reused unseen.
    Path("/proc/self/clear_refs").write_text("5")  # Resets the high-water mark.
    before = _status_kib("VmRSS")
    action()
    return max(_status_kib("VmHWM") - before, 0) / 1024


def _status_kib(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field + ":"))
