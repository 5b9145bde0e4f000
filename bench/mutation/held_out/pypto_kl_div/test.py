import io

import numpy as np
import pypto
import torch

VOCABULARY, TILE_ROWS, TILE_COLS = 100, 8, 64
EPS = 1e-12
Table = pypto.Tensor([pypto.DYNAMIC, 128], pypto.DT_FP32)
Losses = pypto.Tensor([pypto.DYNAMIC, 1], pypto.DT_FP32)


@pypto.frontend.jit
def kl_div(log_q: Table, p: Table, loss: Losses):
    pypto.set_vec_tile_shapes(TILE_ROWS, 32)
    for i in pypto.loop(pypto.ceildiv(p.shape[0], TILE_ROWS)):
        row = i * TILE_ROWS
        total = pypto.full([TILE_ROWS, 1], 0.0, pypto.DT_FP32)
        for j in pypto.loop((VOCABULARY + TILE_COLS - 1) // TILE_COLS):
            column = j * TILE_COLS
            live = (VOCABULARY - column).min(TILE_COLS)
            target = pypto.view(p, [TILE_ROWS, TILE_COLS], [row, column], valid_shape=[TILE_ROWS, live])
            guess = pypto.view(log_q, [TILE_ROWS, TILE_COLS], [row, column], valid_shape=[TILE_ROWS, live])
            logs = pypto.log(pypto.maximum(target, EPS))
            terms = target * (logs - guess)
            total[:] = total + pypto.sum(terms, -1, keepdim=True)
        pypto.assemble(total, [row, 0], loss)


def archive():
    rng = np.random.default_rng(43)
    p, log_q = rng.random((24, 128)), rng.normal(-5, 1, (24, 128))
    p[p < 0.1] = 0
    p /= p[:, :VOCABULARY].sum(1, keepdims=True)
    p, log_q = p.astype(np.float32), log_q.astype(np.float32)
    terms = p * (np.log(np.where(p > 0, p, 1).astype(np.float64)) - log_q)
    file = io.BytesIO()
    np.savez(file, p=p, log_q=log_q, golden=terms[:, :VOCABULARY].sum(1))
    file.seek(0)
    return np.load(file)


def test_kl_div():
    data = archive()
    p, log_q = torch.from_numpy(data["p"]), torch.from_numpy(data["log_q"])
    loss = torch.empty(24, 1)
    kl_div(log_q, p, loss)
    np.testing.assert_allclose(loss.numpy()[:, 0], data["golden"], rtol=1e-5, atol=1e-6)


if __name__ == "__main__":
    test_kl_div()
