import pypto
import torch

HEADS, QUERIES, KEYS, DIM = 2, 24, 32, 16
BLOCK = 16
SCALE = 0.25


def softmax(scores):
    peak = pypto.amax(scores, -1, keepdim=True)
    weights = pypto.exp(scores - peak)
    total = pypto.sum(weights, -1, keepdim=True)
    return weights / total


@pypto.frontend.jit
def attention(
    q: pypto.Tensor([HEADS * QUERIES, DIM], pypto.DT_FP16),
    k: pypto.Tensor([HEADS * KEYS, DIM], pypto.DT_FP16),
    v: pypto.Tensor([HEADS * KEYS, DIM], pypto.DT_FP16),
    bias: pypto.Tensor([QUERIES, KEYS], pypto.DT_FP32),
    out: pypto.Tensor([HEADS * QUERIES, DIM], pypto.DT_FP16),
):
    pypto.set_cube_tile_shapes([16, 16], [16, 16], [16, 16])
    pypto.set_vec_tile_shapes(16, 32)
    for head in pypto.loop(HEADS):
        keys = pypto.view(k, [KEYS, DIM], [head * KEYS, 0])
        values = pypto.cast(pypto.view(v, [KEYS, DIM], [head * KEYS, 0]), pypto.DT_FP32)
        for i in pypto.loop((QUERIES + BLOCK - 1) // BLOCK):
            live = (QUERIES - i * BLOCK).min(BLOCK)
            row = head * QUERIES + i * BLOCK
            queries = pypto.view(q, [BLOCK, DIM], [row, 0], valid_shape=[live, DIM])
            scores = pypto.matmul(queries, keys, pypto.DT_FP32, b_trans=True)
            scaled = scores * SCALE
            biased = scaled + pypto.view(bias, [BLOCK, KEYS], [i * BLOCK, 0])
            probs = softmax(biased)
            context = pypto.matmul(probs, values, pypto.DT_FP32)
            pypto.assemble(pypto.cast(context, pypto.DT_FP16), [row, 0], out)


def reference(q, k, v, bias):
    logits = torch.einsum("hqd,hkd->hqk", q.float(), k.float()) / DIM**0.5 + bias
    return logits.softmax(-1) @ v.float()


def test_attention():
    torch.manual_seed(5)
    q = torch.randn(HEADS, QUERIES, DIM).half()
    k = torch.randn(HEADS, KEYS, DIM).half()
    v = torch.randn(HEADS, KEYS, DIM).half()
    bias = torch.randn(QUERIES, KEYS) + torch.arange(QUERIES)[:, None] * 4
    out = torch.empty(HEADS * QUERIES, DIM, dtype=torch.float16)
    flat_q, flat_k, flat_v = q.view(-1, DIM), k.view(-1, DIM), v.view(-1, DIM)
    attention(flat_q, flat_k, flat_v, bias, out)
    result = out.view(HEADS, QUERIES, DIM).float()
    torch.testing.assert_close(result, reference(q, k, v, bias), rtol=1e-3, atol=1e-4)


if __name__ == "__main__":
    test_attention()
