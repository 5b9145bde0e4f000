import pypto
import torch

CLASSES, TILE = 24, 8
GRAD_LIMIT = 0.02
Rows = pypto.Tensor([pypto.DYNAMIC, CLASSES], pypto.DT_FP32)
Half = pypto.Tensor([pypto.DYNAMIC, CLASSES], pypto.DT_BF16)


@pypto.frontend.jit
def softmax(x: Rows, probs: Rows):
    pypto.set_vec_tile_shapes(TILE, 32)
    for i in pypto.loop(pypto.ceildiv(x.shape[0], TILE)):
        logits = x[i * TILE : (i + 1) * TILE, :]
        peak = pypto.amax(logits, -1, keepdim=True)
        weights = pypto.exp(logits - peak)
        probs[i * TILE :, :] = weights / pypto.sum(weights, -1, keepdim=True)


@pypto.frontend.jit
def backward(probs: Rows, target: Rows, dx: Half, batch: float):
    pypto.set_vec_tile_shapes(TILE, 32)
    for i in pypto.loop(pypto.ceildiv(probs.shape[0], TILE)):
        start = i * TILE
        guess = pypto.view(probs, [TILE, CLASSES], [start, 0])
        truth = pypto.view(target, [TILE, CLASSES], [start, 0])
        grad = guess - truth
        grad = grad / batch
        clipped = pypto.clip(grad, -GRAD_LIMIT, GRAD_LIMIT)
        pypto.assemble(pypto.cast(clipped, pypto.DT_BF16), [start, 0], dx)


def reference(x, target):
    logits = x.float()
    weights = torch.exp(logits - logits.amax(1, keepdim=True))
    return ((weights / weights.sum(1, keepdim=True) - target) / len(x)).clamp(-0.02, 0.02)


def test_gradient():
    torch.manual_seed(37)
    x = torch.randn(27, CLASSES) * 2 + torch.linspace(0, 100, 27)[:, None]
    target = torch.eye(CLASSES)[torch.randint(CLASSES, (27,))]
    probs = torch.empty_like(x)
    dx = torch.empty(27, CLASSES, dtype=torch.bfloat16)
    softmax(x, probs)
    backward(probs, target, dx, 27.0)
    torch.testing.assert_close(dx.float(), reference(x, target), rtol=4e-3, atol=1e-7)


if __name__ == "__main__":
    test_gradient()
