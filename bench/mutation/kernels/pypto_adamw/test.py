import pypto
import torch

TILE, COLS = 16, 48
BETA1 = 0.9
BETA2 = 0.99
DECAY = 0.05
EPS = 1e-8
Matrix = pypto.Tensor([pypto.DYNAMIC, COLS], pypto.DT_FP32)
State = pypto.Tensor([pypto.DYNAMIC, 3 * COLS], pypto.DT_FP32)
Gradient = pypto.Tensor([pypto.DYNAMIC, COLS], pypto.DT_BF16)


@pypto.frontend.jit
def adamw(param: Matrix, grad: Gradient, m: Matrix, v: Matrix, out: State, lr: float, bias1: float, bias2: float):
    pypto.set_vec_tile_shapes(TILE, COLS)
    for i in pypto.loop(pypto.ceildiv(param.shape[0], TILE)):
        row = i * TILE
        g = pypto.cast(pypto.view(grad, [TILE, COLS], [row, 0]), pypto.DT_FP32)
        first = pypto.view(m, [TILE, COLS], [row, 0]) * BETA1 + g * (1.0 - BETA1)
        second = pypto.view(v, [TILE, COLS], [row, 0]) * BETA2 + g * g * (1.0 - BETA2)
        denominator = pypto.sqrt(second / bias2) + EPS
        update = first / bias1 / denominator
        weight = pypto.view(param, [TILE, COLS], [row, 0])
        weight = weight * (1.0 - lr * DECAY)
        weight = weight - update * lr
        pypto.assemble(weight, [row, 0], out)
        pypto.assemble(first, [row, COLS], out)
        pypto.assemble(second, [row, 2 * COLS], out)


def reference(start, grads):
    weight = start.double()
    mean = square = torch.zeros_like(weight)
    for step, grad in enumerate(grads.double(), 1):
        mean = torch.lerp(mean, grad, 0.1)
        square = torch.lerp(square, grad.square(), 0.01)
        root = (square / (1 - 0.99**step)).sqrt() + 1e-8
        weight = torch.addcdiv(weight * (1 - 0.02 * 0.05), mean, root, value=-0.02 / (1 - 0.9**step))
    return weight.float()


def test_adamw():
    torch.manual_seed(31)
    lr = 0.02
    m, v = torch.zeros(37, COLS), torch.zeros(37, COLS)
    for _ in range(2):
        start = torch.randn(37, COLS)
        grads = torch.randn(2, 37, COLS).bfloat16()
        grads[:, 30] = 0
        param = start.clone()
        m.zero_()
        v.zero_()
        for step, grad in enumerate(grads, 1):
            bias1, bias2 = 1 - 0.9**step, 1 - 0.99**step
            out = torch.empty(37, 3 * COLS)
            adamw(param, grad, m, v, out, lr, bias1, bias2)
            param, m, v = (part.clone() for part in out.chunk(3, 1))
        torch.testing.assert_close(param, reference(start, grads), rtol=1e-5, atol=1e-6)


if __name__ == "__main__":
    test_adamw()
