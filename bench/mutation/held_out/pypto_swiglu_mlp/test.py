import pypto
import torch

HIDDEN, INNER = 32, 96
TILE_M, TILE_N = 16, 32
GATE_LIMIT = 2.0
Tokens = pypto.Tensor([pypto.DYNAMIC, HIDDEN], pypto.DT_FP16)
Up = pypto.Tensor([INNER, HIDDEN], pypto.DT_FP16)
Down = pypto.Tensor([INNER, HIDDEN], pypto.DT_FP32)


def silu(x):
    return x / (pypto.exp(pypto.neg(x)) + 1.0)


@pypto.frontend.jit
def mlp(x: Tokens, w_gate: Up, w_up: Up, w_down: Down, y: Tokens):
    pypto.set_cube_tile_shapes([16, 16], [32, 32], [32, 32])
    pypto.set_vec_tile_shapes(16, 32)
    for m in pypto.loop(pypto.ceildiv(x.shape[0], TILE_M)):
        row = m * TILE_M
        tokens = pypto.view(x, [TILE_M, HIDDEN], [row, 0])
        acc = pypto.full([TILE_M, HIDDEN], 0.0, pypto.DT_FP32)
        for n in pypto.loop(INNER // TILE_N):
            inner = n * TILE_N
            gate_weights = pypto.view(w_gate, [TILE_N, HIDDEN], [inner, 0])
            up_weights = pypto.view(w_up, [TILE_N, HIDDEN], [inner, 0])
            down_weights = pypto.view(w_down, [TILE_N, HIDDEN], [inner, 0])
            gate = pypto.matmul(tokens, gate_weights, pypto.DT_FP32, b_trans=True)
            up = pypto.matmul(tokens, up_weights, pypto.DT_FP32, b_trans=True)
            bounded = pypto.clip(up, -GATE_LIMIT, GATE_LIMIT)
            hidden = silu(gate) * bounded
            acc[:] = pypto.matmul(hidden, down_weights, pypto.DT_FP32) + acc
        result = pypto.cast(tokens, pypto.DT_FP32) + acc
        pypto.assemble(pypto.cast(result, pypto.DT_FP16), [row, 0], y)


def reference(x, w_gate, w_up, w_down):
    wide = x.float()
    hidden = torch.nn.functional.silu(wide @ w_gate.float().T) * (wide @ w_up.float().T).clamp(-2, 2)
    return wide + hidden @ w_down


def test_mlp():
    torch.manual_seed(46)
    x = torch.randn(23, HIDDEN).half()
    w_gate, w_up = (torch.randn(2, INNER, HIDDEN) * 0.2).half()
    w_down = torch.randn(INNER, HIDDEN) * 0.1
    y = torch.empty_like(x)
    mlp(x, w_gate, w_up, w_down, y)
    assert torch.allclose(y.float(), reference(x, w_gate, w_up, w_down), rtol=6e-4, atol=2e-5)


if __name__ == "__main__":
    test_mlp()
