from pathlib import Path

import numpy as np

from tileprobe import ascendc


def reference(table, ids, starts, weights):
    sums = np.zeros((len(starts) - 1, table.shape[1]))
    for bag in range(len(starts) - 1):
        for entry in range(starts[bag], starts[bag + 1]):
            sums[bag] += table[ids[entry]].astype(np.float64) * weights[entry]
    return sums


if __name__ == "__main__":
    rng = np.random.default_rng(11)
    table = rng.normal(size=(500, 80)).astype(np.float16)
    starts = np.array([0, 3, 4, 4, 11, 16, 25, 27, 33, 38], dtype=np.int32)
    ids = rng.integers(0, 500, 38).astype(np.int32)
    weights = rng.uniform(0.2, 2, 38).astype(np.float32)
    out = np.empty((9, 80), np.float16)
    module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
    module.embedding_bag[4](table, ids, starts, weights, out, 9)
    golden = reference(table, ids, starts, weights)
    error = np.abs(out - golden) / (np.abs(golden) + 1e-2)
    assert error.max() < 6e-4, f"relative error {error.max():.2e}"
