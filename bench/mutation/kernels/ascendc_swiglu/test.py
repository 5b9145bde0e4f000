import tempfile
from pathlib import Path

import numpy as np

from tileprobe import ascendc

ROWS, COLS = 9, 304


def generate(folder):
    x = np.random.default_rng(17).normal(0, 3, (ROWS, 2 * COLS)).astype(np.float16)
    gate, up = np.minimum(x[:, :COLS].astype(np.float32), 7), x[:, COLS:].astype(np.float32)
    x.tofile(folder / "input.bin")
    (gate / (1 + np.exp(-1.702 * gate)) * (up + 1)).tofile(folder / "golden.bin")


def test_swiglu():
    with tempfile.TemporaryDirectory() as name:
        generate(Path(name))
        x = np.fromfile(Path(name, "input.bin"), np.float16)
        golden = np.fromfile(Path(name, "golden.bin"), np.float32)
    y = np.empty(ROWS * COLS, np.float16)
    module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
    module.swiglu[4](x, y, ROWS, COLS)
    np.testing.assert_allclose(y, golden, rtol=6e-4, atol=1e-6)


if __name__ == "__main__":
    test_swiglu()
