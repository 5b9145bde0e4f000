from pathlib import Path

import numpy as np

from tileprobe import ascendc


def reference(q, k, v):
    rows = []
    for query, keys, values in zip(q.astype(np.float32), k, v, strict=True):
        scores = keys @ query / np.float32(8)
        weights = np.exp(scores - scores.max())
        rows.append(weights / weights.sum() @ values)
    return np.stack(rows)


def test_decode_attention():
    rng = np.random.default_rng(22)
    heads, keys = 6, 19
    q = rng.standard_normal((heads, 64), dtype=np.float32)
    q[4] *= 60
    k = rng.standard_normal((heads, 32, 64), dtype=np.float32)
    v = rng.standard_normal((heads, 32, 64), dtype=np.float32)
    out = np.empty_like(q)
    module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
    module.decode_attention[4](q, k, v, out, heads, keys)
    assert np.allclose(out, reference(q, k[:, :keys], v[:, :keys]), rtol=1e-4, atol=3e-5)


if __name__ == "__main__":
    test_decode_attention()
