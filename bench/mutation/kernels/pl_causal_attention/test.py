import pypto.language as pl
import torch
from pypto.runtime import RunConfig

HEADS, TOKENS, DIM = 2, 32, 32
BLOCK = 16
SCALE = 0.17677669


@pl.jit.inline
def softmax(scores: pl.Tensor):
    peak = pl.row_max(scores)
    weights = pl.exp(pl.row_expand_sub(scores, peak))
    total = pl.row_sum(weights)
    return pl.row_expand_div(weights, total)


@pl.jit
def attention(q: pl.Tensor, k: pl.Tensor, v: pl.Tensor, mask: pl.Tensor, out: pl.Out[pl.Tensor]):
    for head in pl.parallel(HEADS):
        for i in pl.range(TOKENS // BLOCK):
            with pl.at(level=pl.Level.CORE_GROUP):
                base = head * TOKENS
                row = base + i * BLOCK
                queries = pl.slice(q, [BLOCK, DIM], [row, 0])
                keys = pl.slice(k, [TOKENS, DIM], [base, 0])
                values = pl.slice(v, [TOKENS, DIM], [base, 0])
                scores = pl.matmul(queries, keys, out_dtype=pl.FP32, b_trans=True)
                scaled = pl.mul(scores, SCALE)
                masked = pl.add(scaled, pl.slice(mask, [BLOCK, TOKENS], [i * BLOCK, 0]))
                probs = softmax(masked)
                context = pl.matmul(probs, values, out_dtype=pl.FP32)
                pl.assemble(out, context, [row, 0])
    return out


def reference(q, k, v):
    heads = (t.view(HEADS, TOKENS, DIM).double() for t in (q, k, v))
    return torch.nn.functional.scaled_dot_product_attention(*heads, is_causal=True)


def test_attention():
    torch.manual_seed(42)
    q, k, v = (torch.randn(HEADS * TOKENS, DIM) for _ in range(3))
    mask = torch.full((TOKENS, TOKENS), -1e9).triu(1)
    out = torch.empty_like(q)
    attention(q, k, v, mask, out, config=RunConfig(platform="a5sim"))
    torch.testing.assert_close(out.view(HEADS, TOKENS, DIM), reference(q, k, v).float(), rtol=1e-4, atol=1e-5)


if __name__ == "__main__":
    test_attention()
