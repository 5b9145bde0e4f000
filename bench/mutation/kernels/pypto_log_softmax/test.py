import numpy as np
import pypto
import torch

ROWS_PER_TILE, WIDTH = 8, 128
TEMPERATURE = 0.7
Logits = pypto.Tensor([pypto.DYNAMIC, pypto.DYNAMIC], pypto.DT_FP16)
Result = pypto.Tensor([pypto.DYNAMIC, pypto.DYNAMIC], pypto.DT_FP32)


@pypto.frontend.jit
def log_softmax(x: Logits, out: Result, vocabulary: int):
    pypto.set_vec_tile_shapes(8, 64)
    rows = x.shape[0]
    for i in pypto.loop((rows + ROWS_PER_TILE - 1) // ROWS_PER_TILE):
        start = i * ROWS_PER_TILE
        live = (rows - start).min(ROWS_PER_TILE)
        tile = pypto.view(x, [ROWS_PER_TILE, WIDTH], [start, 0], valid_shape=[live, vocabulary])
        logits = pypto.div(pypto.cast(tile, pypto.DT_FP32), TEMPERATURE)
        peak = pypto.amax(logits, -1, keepdim=True)
        shifted = pypto.sub(logits, peak)
        weights = pypto.exp(shifted)
        total = pypto.sum(weights, -1, keepdim=True)
        result = pypto.sub(shifted, pypto.log(total))
        pypto.assemble(result, [start, 0], out)


def reference(x):
    z = x.astype(np.float64) / 0.7
    return z - np.logaddexp.reduce(z, axis=1, keepdims=True)


def test_log_softmax():
    rng = np.random.default_rng(8)
    rows, vocabulary = 21, 100
    padded = (rng.standard_normal((rows, 112)) * 4 + rng.uniform(0, 70, (rows, 1))).astype(np.float16)
    x = torch.from_numpy(padded)
    out = torch.empty(rows, vocabulary)
    log_softmax(x, out, vocabulary)
    np.testing.assert_allclose(out.numpy(), reference(padded[:, :vocabulary]), rtol=1e-4, atol=1e-4)


if __name__ == "__main__":
    test_log_softmax()
