# Attention that never holds all of its scores. For each tile of queries it walks over the keys, and rescales what it
# has summed whenever the maximum grows. Neither length need be a multiple of the tile.
# Try `tileprobe debug flash_attention.py`.
import pypto
import torch

DEPTH, TILE = 64, 32
Sequence = pypto.Tensor([pypto.DYNAMIC, DEPTH], pypto.DT_FP16)


@pypto.jit
def attention(q: Sequence, k: Sequence, v: Sequence, out: Sequence):
    pypto.set_vec_tile_shapes(TILE, DEPTH)
    pypto.set_cube_tile_shapes([TILE, TILE], [DEPTH, DEPTH], [DEPTH, DEPTH])
    for i in pypto.loop(0, q.shape[0], TILE):
        queries = q[i : i + TILE, :]
        rows = queries.valid_shape[0]
        peak = pypto.full([TILE, 1], float("-inf"), pypto.DT_FP32, valid_shape=[rows, 1])
        total = pypto.full([TILE, 1], 0.0, pypto.DT_FP32, valid_shape=[rows, 1])
        mixed = pypto.full([TILE, DEPTH], 0.0, pypto.DT_FP32, valid_shape=[rows, DEPTH])
        for j in pypto.loop(0, k.shape[0], TILE):
            scores = pypto.matmul(queries, k[j : j + TILE, :], pypto.DT_FP32, b_trans=True) * DEPTH**-0.5
            new_peak = pypto.maximum(peak, pypto.amax(scores, -1, keepdim=True))
            weights = pypto.exp(scores - new_peak)
            decay = pypto.exp(peak - new_peak)
            share = pypto.matmul(pypto.cast(weights, pypto.DT_FP16), v[j : j + TILE, :], pypto.DT_FP32)
            mixed[:] = mixed * decay + share
            total[:] = total * decay + pypto.sum(weights, -1, keepdim=True)
            peak[:] = new_peak
        out[i:, :] = pypto.cast(mixed / total, pypto.DT_FP16)


torch.manual_seed(0)
q, k, v = (torch.randn(length, DEPTH).half() for length in (70, 150, 150))
out = torch.empty_like(q)
attention(q, k, v, out)
golden = (q.float() @ k.float().T * DEPTH**-0.5).softmax(-1) @ v.float()
torch.testing.assert_close(out.float(), golden, rtol=1e-3, atol=1e-3)
print("attention matches")
