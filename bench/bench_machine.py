"""A whole launch as `debug` makes it, with every check on, beside the same arithmetic in a plain loop."""

import ctypes
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import Figure, peak_mib, seconds

from tileprobe import _core, ascendc

COUNT = 16 * 2**20
CORES = 8
PLAIN_LOOP = """
extern "C" void add(const float* x, const float* y, float* z, long count) {
  for (long i = 0; i < count; ++i) z[i] = x[i] + y[i];
}
"""


def bench_add() -> Iterator[Figure]:
    x, y = np.random.default_rng(0).standard_normal((2, COUNT), dtype=np.float32)
    expected, z = np.ones_like(x), np.ones_like(x)
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/loop.so"
        subprocess.run(
            ["g++", "-O2", "-shared", "-fPIC", "-xc++", "-", "-o", library], input=PLAIN_LOOP, text=True, check=True
        )
        loop = ctypes.CDLL(library).add
    pointers = [ctypes.c_void_p(array.ctypes.data) for array in (x, y, expected)]
    peer = seconds(lambda: loop(*pointers, ctypes.c_long(COUNT)))

    _core.configure_device(soc="", auto_sync=True, seed=0, timeout=0, keep_history=True)
    add = ascendc.compile(Path(__file__).with_name("add.asc")).add[CORES]
    ours = seconds(lambda: add(x, y, z, COUNT))
    np.testing.assert_array_equal(z, expected)
    yield Figure("checked fp32 add, 16 M elements, 8 cores", ours, "a plain -O2 loop", peer, within_times=5)
    tensors = 3 * x.nbytes / 2**20
    peak = tensors + peak_mib(lambda: add(x, y, z, COUNT))
    yield Figure("its memory in the test's process", peak, "the tensors", tensors, unit="MiB", within_times=1.5)
