import pypto
import torch

HIDDEN, TILE = 96, 8
CLIP_RATIO = 0.85
EPS = 1e-6
Tokens = pypto.Tensor([pypto.DYNAMIC, HIDDEN], pypto.DT_FP16)
Steps = pypto.Tensor([pypto.DYNAMIC, HIDDEN], pypto.DT_INT8)
Scales = pypto.Tensor([pypto.DYNAMIC, 1], pypto.DT_FP32)


@pypto.frontend.jit
def quantise(x: Tokens, y: Steps, scales: Scales):
    pypto.set_vec_tile_shapes(TILE, HIDDEN)
    for i in pypto.loop(pypto.ceildiv(x.shape[0], TILE)):
        start = i * TILE
        wide = pypto.cast(pypto.view(x, [TILE, HIDDEN], [start, 0]), pypto.DT_FP32)
        sizes = pypto.abs(wide)
        largest = pypto.amax(sizes, -1, keepdim=True) * CLIP_RATIO
        scale = pypto.maximum(largest, EPS) / 127.0
        ratio = wide / scale
        rounded = pypto.cast(ratio, pypto.DT_INT32, pypto.CastMode.CAST_RINT)
        halves = pypto.cast(rounded, pypto.DT_FP16)
        steps = pypto.cast(halves, pypto.DT_INT8, satmode=pypto.SaturationMode.ON)
        pypto.assemble(steps, [start, 0], y)
        pypto.assemble(scale, [start, 0], scales)


def reference(x):
    wide = x.float()
    scale = (wide.abs().max(1, keepdim=True).values * 0.85).clamp(min=1e-6) / 127
    return (wide / scale).round().clamp(-128, 127) * scale


def test_quantise():
    torch.manual_seed(44)
    x = (torch.randn(19, HIDDEN) * torch.rand(19, 1) * 8).half()
    x[7] = 0
    y = torch.empty(19, HIDDEN, dtype=torch.int8)
    scales = torch.empty(19, 1)
    quantise(x, y, scales)
    torch.testing.assert_close(y.float() * scales, reference(x), rtol=1e-5, atol=1e-6)


if __name__ == "__main__":
    test_quantise()
