import pypto
import torch

HEADS, DIM, HALF = 2, 32, 16
TILE = 8
Tokens = pypto.Tensor([pypto.DYNAMIC, HEADS * DIM], pypto.DT_FP16)
Table = pypto.Tensor([pypto.DYNAMIC, HALF], pypto.DT_FP32)


@pypto.frontend.jit
def rope(x: Tokens, cos: Table, sin: Table, y: Tokens, past: int):
    pypto.set_vec_tile_shapes(TILE, DIM)
    for i in pypto.loop(pypto.ceildiv(x.shape[0], TILE)):
        token = i * TILE
        position = token + past
        c = pypto.view(cos, [TILE, HALF], [position, 0])
        s = pypto.view(sin, [TILE, HALF], [position, 0])
        for head in pypto.loop(HEADS):
            column = head * DIM
            low = pypto.cast(pypto.view(x, [TILE, HALF], [token, column]), pypto.DT_FP32)
            high = pypto.cast(pypto.view(x, [TILE, HALF], [token, column + HALF]), pypto.DT_FP32)
            real = low * c - high * s
            imaginary = high * c + low * s
            turned = pypto.concat([real, imaginary], -1)
            pypto.assemble(pypto.cast(turned, pypto.DT_FP16), [token, column], y)


def reference(x, angles):
    halves = x.float().view(len(x), HEADS, 2, HALF)
    turned = torch.complex(halves[:, :, 0], halves[:, :, 1]) * torch.polar(torch.ones_like(angles), angles)[:, None]
    return torch.stack([turned.real, turned.imag], 2).flatten(1)


def test_rope():
    torch.manual_seed(36)
    tokens, past = 19, 5
    angles = torch.arange(64.0)[:, None] / 500 ** (torch.arange(HALF) / HALF)
    cos, sin = torch.cos(angles), torch.sin(angles)
    x = torch.randn(tokens, HEADS * DIM).half()
    y = torch.empty_like(x)
    rope(x, cos, sin, y, past)
    torch.testing.assert_close(y.float(), reference(x, angles[past : past + tokens]), rtol=6e-4, atol=1e-5)


if __name__ == "__main__":
    test_rope()
