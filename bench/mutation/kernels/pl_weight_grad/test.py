import pypto.language as pl
import torch
from pypto.runtime import RunConfig

BATCH, INPUTS, OUTPUTS = 128, 32, 32
SHARE = 32
LOSS_SCALE = 64.0


@pl.jit
def weight_grad(dy: pl.Tensor, y: pl.Tensor, x: pl.Tensor, dw: pl.InOut[pl.Tensor], db: pl.InOut[pl.Tensor]):
    for part in pl.spmd(BATCH // SHARE):
        start = part * SHARE
        upstream = pl.slice(dy, [SHARE, OUTPUTS], [start, 0])
        output = pl.slice(y, [SHARE, OUTPUTS], [start, 0])
        inputs = pl.slice(x, [SHARE, INPUTS], [start, 0])
        squares = pl.mul(output, output)
        slope = pl.add(pl.neg(squares), 1.0)
        local = pl.mul(upstream, slope)
        local = pl.div(local, LOSS_SCALE)
        product = pl.matmul(local, inputs, out_dtype=pl.FP32, a_trans=True)
        pl.assemble(dw, product, [0, 0], atomic=pl.AtomicType.Add)
        pl.assemble(db, pl.col_sum(local), [0, 0], atomic=pl.AtomicType.Add)
    return dw


def reference(dy, y, x):
    local = dy.double() * (1 - y.double() ** 2) / 64
    return torch.einsum("bo,bi->oi", local, x.double()).float(), local.sum(0, keepdim=True).float()


def test_weight_grad():
    torch.manual_seed(50)
    dw, db = torch.zeros(OUTPUTS, INPUTS), torch.zeros(1, OUTPUTS)
    for _ in range(2):
        x, y = torch.randn(BATCH, INPUTS), torch.randn(BATCH, OUTPUTS).tanh()
        dy = torch.randn(BATCH, OUTPUTS) * 64
        dw.zero_()
        db.zero_()
        weight_grad(dy, y, x, dw, db, config=RunConfig())
        torch.testing.assert_close((dw, db), reference(dy, y, x), rtol=1e-4, atol=2e-5)


if __name__ == "__main__":
    test_weight_grad()
