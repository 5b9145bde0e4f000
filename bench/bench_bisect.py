"""`tileprobe bisect` on the 50 dumps of a real compilation, beside the one product that each of them holds."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import torch
from harness import Figure, seconds

NORMPROJ = Path(__file__).resolve().parents[2] / "shared" / "data" / "pl-passes" / "normproj"


def bench_normproj() -> Iterator[Figure]:
    if not NORMPROJ.is_dir():
        return
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    peer = seconds(partial(torch.matmul, torch.randn(1024, 2048), torch.randn(2048, 2048)))
    torch.set_num_threads(threads)
    command = [str(Path(sys.executable).with_name("tileprobe")), "bisect", str(NORMPROJ)]
    ours = seconds(partial(subprocess.run, command, check=True, capture_output=True))
    yield Figure("bisect, normproj, the whole command", ours, "torch.matmul, one thread", peer, within_times=12)
