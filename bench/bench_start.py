"""How long a command takes before it does anything."""

import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import Figure, seconds

COMMAND = Path(sysconfig.get_path("scripts"), "tileprobe")


def start(*words: object) -> float:
    return seconds(lambda: subprocess.run(list(map(str, words)), stdout=subprocess.DEVNULL, check=True), repeats=20)


def bench_commands() -> Iterator[Figure]:
    empty = start(sys.executable, "-c", "")
    yield Figure("tileprobe --help", start(COMMAND, "--help"), "an empty Python start", empty, within_times=3)
    with tempfile.TemporaryDirectory() as folder:
        np.save(file := Path(folder, "small.npy"), np.ones((4, 64), np.float32))
        ours, peer = start(COMMAND, "compare", file, file), start(sys.executable, "-c", "import numpy")
    yield Figure("compare, two small files", ours, "import numpy", peer, within_times=1.5)
