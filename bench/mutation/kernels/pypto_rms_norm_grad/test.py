import pypto
import torch

HIDDEN, TILE = 64, 8
EPS = 1e-6
Rows = pypto.Tensor([pypto.DYNAMIC, HIDDEN], pypto.DT_FP32)
Row = pypto.Tensor([1, HIDDEN], pypto.DT_FP32)


@pypto.frontend.jit
def rms_norm_grad(dy: Rows, x: Rows, gamma: Row, dx: Rows, dgamma: Row):
    pypto.set_vec_tile_shapes(TILE, HIDDEN)
    rows = x.shape[0]
    for i in pypto.loop((rows + TILE - 1) // TILE):
        start = i * TILE
        live = (rows - start).min(TILE)
        grad = pypto.view(dy, [TILE, HIDDEN], [start, 0], valid_shape=[live, HIDDEN])
        tile = pypto.view(x, [TILE, HIDDEN], [start, 0], valid_shape=[live, HIDDEN])
        power = pypto.sum(tile * tile, -1, keepdim=True) / HIDDEN
        root = pypto.sqrt(power + EPS)
        normal = tile / root
        weighted = grad * gamma
        projection = pypto.sum(weighted * normal, -1, keepdim=True) / HIDDEN
        result = (weighted - normal * projection) / root
        pypto.assemble(result, [start, 0], dx)
        part = pypto.sum(grad * normal, 0, keepdim=True)
        pypto.atomic_add(part, [0, 0], dgamma)


def reference(dy, x, gamma):
    inputs = x.double().requires_grad_()
    weight = gamma.double().requires_grad_()
    y = inputs * torch.rsqrt(inputs.square().mean(-1, keepdim=True) + 1e-6) * weight
    return [grad.float() for grad in torch.autograd.grad(y, (inputs, weight), dy.double())]


def test_rms_norm_grad():
    torch.manual_seed(35)
    gamma = torch.rand(1, HIDDEN) + 0.5
    dgamma = torch.zeros(1, HIDDEN)
    for rows in (16, 21):
        dy, x = torch.randn(rows, HIDDEN), torch.randn(rows, HIDDEN)
        x[2] = 0
        dx = torch.empty_like(x)
        dgamma.zero_()
        rms_norm_grad(dy, x, gamma, dx, dgamma)
        torch.testing.assert_close([dx, dgamma], reference(dy, x, gamma), rtol=1e-4, atol=1e-5)


if __name__ == "__main__":
    test_rms_norm_grad()
