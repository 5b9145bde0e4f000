import pypto.language as pl
import torch
from pypto.runtime import RunConfig

TOKENS, HIDDEN, INNER = 16, 96, 64
STEP, BAND = 32, 32


@pl.jit
def gated_projection(x: pl.Tensor, w_gate: pl.Tensor, w_up: pl.Tensor, y: pl.Out[pl.Tensor]):
    for band in pl.spmd(INNER // BAND):
        column = band * BAND
        gate = pl.full([TOKENS, BAND], dtype=pl.FP32, value=0.0)
        up = pl.full([TOKENS, BAND], dtype=pl.FP32, value=0.0)
        for k in pl.range(HIDDEN // STEP):
            depth = k * STEP
            tokens = pl.slice(x, [TOKENS, STEP], [0, depth])
            gate_weights = pl.slice(w_gate, [STEP, BAND], [depth, column])
            up_weights = pl.slice(w_up, [STEP, BAND], [depth, column])
            gate = pl.add(gate, pl.matmul(tokens, gate_weights, out_dtype=pl.FP32))
            up = pl.add(up, pl.matmul(tokens, up_weights, out_dtype=pl.FP32))
        decay = pl.exp(pl.neg(gate))
        opening = pl.recip(pl.add(decay, 1.0))
        activated = pl.mul(gate, opening)
        result = pl.mul(activated, up)
        pl.assemble(y, pl.cast(result, pl.BF16, mode="rint"), [0, column])
    return y


def reference(x, w_gate, w_up):
    gate, up = (x.float() @ torch.cat([w_gate, w_up], 1).float()).chunk(2, 1)
    return torch.nn.functional.silu(gate) * up


if __name__ == "__main__":
    torch.manual_seed(44)
    x = torch.randn(TOKENS, HIDDEN).bfloat16()
    w_gate, w_up = (torch.randn(2, HIDDEN, INNER) * 0.15).bfloat16()
    y = torch.empty(TOKENS, INNER, dtype=torch.bfloat16)
    gated_projection(x, w_gate, w_up, y, config=RunConfig())
    assert torch.allclose(y.float(), reference(x, w_gate, w_up), rtol=4e-3, atol=1e-5)
