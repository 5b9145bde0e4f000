import numpy as np
import pypto
import torch

BATCH, FRAMES, WIDTH = 5, 48, 32
TILE = 16
Frames = pypto.Tensor([BATCH * FRAMES, WIDTH], pypto.DT_FP16)
Lengths = pypto.Tensor([BATCH], pypto.DT_INT32)
Pooled = pypto.Tensor([BATCH, 2 * WIDTH], pypto.DT_FP16)


@pypto.frontend.jit
def mean_and_max(x: Frames, sizes: Lengths, out: Pooled):
    pypto.set_vec_tile_shapes(TILE, WIDTH)
    for b in pypto.loop(BATCH):
        length = sizes[b]
        total = pypto.full([1, WIDTH], 0.0, pypto.DT_FP32)
        best = pypto.full([1, WIDTH], -3.0e38, pypto.DT_FP32)
        for t in pypto.loop((length + TILE - 1) // TILE):
            live = (length - t * TILE).min(TILE)
            row = b * FRAMES + t * TILE
            tile = pypto.view(x, [TILE, WIDTH], [row, 0], valid_shape=[live, WIDTH])
            wide = pypto.cast(tile, pypto.DT_FP32)
            total[:] = total + pypto.sum(wide, 0, keepdim=True)
            best[:] = pypto.maximum(best, pypto.amax(wide, 0, keepdim=True))
        frames = pypto.cast(pypto.full([1, WIDTH], length, pypto.DT_INT32), pypto.DT_FP32)
        mean = total / frames
        both = pypto.concat([mean, best], 1)
        pypto.assemble(pypto.cast(both, pypto.DT_FP16), [b, 0], out)


def reference(frames, sizes):
    rows = []
    for sequence, size in zip(frames, sizes, strict=True):
        live = sequence[:size].astype(np.float64)
        rows.append(np.concatenate([live.sum(0) / size, live.max(0)]))
    return np.array(rows)


def test_mean_and_max():
    frames = np.random.default_rng(45).normal(-1.5, 1, (BATCH, FRAMES, WIDTH)).astype(np.float16)
    lengths = [48, 7, 33, 16, 21]
    x, sizes = torch.from_numpy(frames).view(-1, WIDTH), torch.tensor(lengths, dtype=torch.int32)
    out = torch.empty(BATCH, 2 * WIDTH, dtype=torch.float16)
    mean_and_max(x, sizes, out)
    np.testing.assert_allclose(out.float().numpy(), reference(frames, lengths), rtol=5e-4, atol=1e-6)


if __name__ == "__main__":
    test_mean_and_max()
