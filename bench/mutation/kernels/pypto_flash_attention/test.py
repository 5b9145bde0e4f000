import pypto
import torch

QUERIES, DIM = 32, 16
BLOCK_Q, BLOCK_K = 16, 16
SCALE = 0.25
Queries = pypto.Tensor([QUERIES, DIM], pypto.DT_FP32)
Cache = pypto.Tensor([64, DIM], pypto.DT_FP32)


@pypto.frontend.jit
def flash_attention(q: Queries, k: Cache, v: Cache, out: Queries, keys: int):
    pypto.set_cube_tile_shapes([16, 16], [16, 16], [16, 16])
    pypto.set_vec_tile_shapes(16, 16)
    for i in pypto.loop(QUERIES // BLOCK_Q):
        row = i * BLOCK_Q
        query = pypto.view(q, [BLOCK_Q, DIM], [row, 0])
        old_peak = pypto.full([BLOCK_Q, 1], -3.0e38, pypto.DT_FP32)
        total = pypto.full([BLOCK_Q, 1], 0.0, pypto.DT_FP32)
        context = pypto.full([BLOCK_Q, DIM], 0.0, pypto.DT_FP32)
        for j in pypto.loop((keys + BLOCK_K - 1) // BLOCK_K):
            start = j * BLOCK_K
            live = (keys - start).min(BLOCK_K)
            key = pypto.view(k, [BLOCK_K, DIM], [start, 0], valid_shape=[live, DIM])
            value = pypto.view(v, [BLOCK_K, DIM], [start, 0], valid_shape=[live, DIM])
            scores = pypto.matmul(query, key, pypto.DT_FP32, b_trans=True) * SCALE
            peak = pypto.maximum(old_peak, pypto.amax(scores, -1, keepdim=True))
            weights = pypto.exp(scores - peak)
            correction = pypto.exp(old_peak - peak)
            total[:] = total * correction + pypto.sum(weights, -1, keepdim=True)
            context[:] = context * correction + pypto.matmul(weights, value, pypto.DT_FP32)
            old_peak[:] = peak
        pypto.assemble(context / total, [row, 0], out)


def reference(q, k, v):
    return torch.nn.functional.scaled_dot_product_attention(q.float()[None], k[None], v[None])[0]


def test_flash_attention():
    torch.manual_seed(32)
    keys = 41
    q, k, v = torch.randn(QUERIES, DIM) * 2, torch.randn(64, DIM), torch.randn(64, DIM)
    out = torch.empty_like(q)
    flash_attention(q, k, v, out, keys)
    torch.testing.assert_close(out, reference(q, k[:keys], v[:keys]), rtol=1e-4, atol=1e-5)


if __name__ == "__main__":
    test_flash_attention()
