import pypto
import torch

K, N = 96, 64
TILE_M, TILE_K = 16, 32
OUT_SCALE = 12.0


@pypto.frontend.jit
def dequant_matmul(
    a: pypto.Tensor([pypto.DYNAMIC, K], pypto.DT_INT8),
    w: pypto.Tensor([K, N], pypto.DT_INT8),
    token_scale: pypto.Tensor([pypto.DYNAMIC, 1], pypto.DT_FP32),
    channel_scale: pypto.Tensor([1, N], pypto.DT_FP32),
    bias: pypto.Tensor([1, N], pypto.DT_FP32),
    out: pypto.Tensor([pypto.DYNAMIC, N], pypto.DT_INT8),
):
    pypto.set_cube_tile_shapes([16, 16], [32, 32], [32, 32])
    pypto.set_vec_tile_shapes(16, 64)
    for m in pypto.loop(pypto.ceildiv(a.shape[0], TILE_M)):
        row = m * TILE_M
        acc = pypto.full([TILE_M, N], 0, pypto.DT_INT32)
        for k in pypto.loop(K // TILE_K):
            left = pypto.view(a, [TILE_M, TILE_K], [row, k * TILE_K])
            right = pypto.view(w, [TILE_K, N], [k * TILE_K, 0])
            partial = pypto.matmul(left, right, pypto.DT_INT32)
            acc[:] = partial + acc
        real = pypto.cast(acc, pypto.DT_FP32)
        real = real * pypto.view(token_scale, [TILE_M, 1], [row, 0])
        real = real * channel_scale
        real = real + bias
        steps = pypto.cast(real * OUT_SCALE, pypto.DT_INT32, pypto.CastMode.CAST_RINT)
        halves = pypto.cast(steps, pypto.DT_FP16)
        quantised = pypto.cast(halves, pypto.DT_INT8, satmode=pypto.SaturationMode.ON)
        pypto.assemble(quantised, [row, 0], out)


def reference(a, w, token_scale, channel_scale, bias):
    product = (a.int() @ w.int()).float()
    real = product * token_scale * channel_scale + bias
    return (real * 12).round().clamp(-128, 127).to(torch.int8)


if __name__ == "__main__":
    torch.manual_seed(7)
    a = torch.randint(-128, 128, (27, K), dtype=torch.int8)
    w = torch.randint(-128, 128, (K, N), dtype=torch.int8)
    token_scale = torch.rand(27, 1) * 0.02 + 0.005
    channel_scale = torch.rand(1, N) * 0.01 + 0.002
    bias = torch.randn(1, N)
    out = torch.empty(27, N, dtype=torch.int8)
    dequant_matmul(a, w, token_scale, channel_scale, bias, out)
    expected = reference(a, w, token_scale, channel_scale, bias)
    wrong = (out != expected).sum().item()
    assert wrong == 0, f"{wrong} elements differ"
