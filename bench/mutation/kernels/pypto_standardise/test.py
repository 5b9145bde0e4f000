import pypto
import torch

WIDTH, TILE = 80, 8
EPS = 1e-5
Z_LIMIT = 2.5
Rows = pypto.Tensor([pypto.DYNAMIC, 128], pypto.DT_FP32)
Result = pypto.Tensor([pypto.DYNAMIC, WIDTH], pypto.DT_FP16)


@pypto.frontend.jit
def standardise(x: Rows, y: Result):
    pypto.set_vec_tile_shapes(TILE, 64)
    rows = x.shape[0]
    for i in pypto.loop((rows + TILE - 1) // TILE):
        start = i * TILE
        live = (rows - start).min(TILE)
        tile = pypto.view(x, [TILE, 96], [start, 0], valid_shape=[live, WIDTH])
        mean = pypto.sum(tile, -1, keepdim=True) / WIDTH
        centred = tile - mean
        variance = pypto.sum(centred * centred, -1, keepdim=True) / WIDTH
        score = centred / pypto.sqrt(variance + EPS)
        bounded = pypto.clip(score, -Z_LIMIT, Z_LIMIT)
        pypto.assemble(pypto.cast(bounded, pypto.DT_FP16), [start, 0], y)


def reference(x):
    return torch.nn.functional.layer_norm(x.double(), [WIDTH], eps=1e-5).clamp(-2.5, 2.5)


def test_standardise():
    torch.manual_seed(38)
    x = torch.randn(20, 128) + torch.linspace(0, 400, 20)[:, None]
    x[1] = 0
    y = torch.empty(20, WIDTH, dtype=torch.float16)
    standardise(x, y)
    close = torch.isclose(y.double(), reference(x[:, :WIDTH]), rtol=1e-3, atol=2e-4)
    assert close.all(), f"{(~close).sum()} elements differ"


if __name__ == "__main__":
    test_standardise()
