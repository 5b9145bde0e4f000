import pypto
import torch

BATCH, CHANNELS = 32, 72
TILE = 32
MOMENTUM = 0.1
EPS = 1e-5
Batch = pypto.Tensor([BATCH, CHANNELS], pypto.DT_FP32)
Row = pypto.Tensor([1, CHANNELS], pypto.DT_FP32)


@pypto.frontend.jit
def batch_norm(x: Batch, gamma: Row, beta: Row, running: Row, y: Batch):
    pypto.set_vec_tile_shapes(16, TILE)
    for c in pypto.loop((CHANNELS + TILE - 1) // TILE):
        column = c * TILE
        tile = pypto.view(x, [BATCH, TILE], [0, column])
        mean = pypto.sum(tile, 0, keepdim=True) / BATCH
        centred = tile - mean
        variance = pypto.sum(centred * centred, 0, keepdim=True) / BATCH
        normal = centred / pypto.sqrt(variance + EPS)
        result = normal * pypto.view(gamma, [1, TILE], [0, column])
        result = result + pypto.view(beta, [1, TILE], [0, column])
        pypto.assemble(result, [0, column], y)
        share = mean * MOMENTUM
        pypto.atomic_add(share, [0, column], running)


def reference(x, gamma, beta):
    variance, mean = torch.var_mean(x.double(), 0, unbiased=False, keepdim=True)
    return ((x - mean) * (variance + 1e-5).rsqrt() * gamma + beta).float(), (0.1 * mean).float()


def test_batch_norm():
    torch.manual_seed(41)
    gamma, beta = torch.rand(1, CHANNELS) + 0.5, torch.randn(1, CHANNELS)
    running = torch.zeros(1, CHANNELS)
    for centre in (2.0, 150.0):
        x = torch.randn(BATCH, CHANNELS) + centre
        x[:, 11] = 0
        y = torch.empty_like(x)
        running.zero_()
        batch_norm(x, gamma, beta, running, y)
        torch.testing.assert_close((y, running), reference(x, gamma, beta), rtol=2e-4, atol=2e-4)


if __name__ == "__main__":
    test_batch_norm()
