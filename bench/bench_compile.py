"""From a kernel's text to loaded code, beside the same compiler on two standard headers."""

import itertools
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from harness import Figure, seconds

from tileprobe import ascendc

KERNEL = Path(__file__).with_name("gated_product.asc")


def bench_kernel() -> Iterator[Figure]:
    for compiler in filter(shutil.which, ["g++", "clang++"]):
        with (
            tempfile.TemporaryDirectory() as folder,
            mock.patch.dict(os.environ, TILEPROBE_CXX=compiler, TILEPROBE_CACHE=folder),
        ):
            yield from _measure(compiler, Path(folder))


def _measure(compiler: str, folder: Path) -> Iterator[Figure]:
    (folder / "peer.cpp").write_text("#include <iostream>\n#include <vector>\n")
    peer = seconds(lambda: subprocess.run([compiler, "-std=c++17", "-c", "peer.cpp"], cwd=folder, check=True))
    editions = itertools.count()
    cold = seconds(lambda: ascendc.compile(KERNEL, defines={"EDITION": next(editions)}))
    cached = seconds(lambda: ascendc.compile(KERNEL, defines={"EDITION": 0}))
    yield Figure(f"compile a 100-line kernel, cold, {compiler}", cold, "<iostream> and <vector>", peer, within_times=2)
    yield Figure(f"compile a 100-line kernel, cached, {compiler}", cached, "<iostream> and <vector>", peer)
