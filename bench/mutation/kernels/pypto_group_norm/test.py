import pypto
import torch

GROUPS, PER_GROUP, PIXELS = 3, 4, 40
EPS = 1e-5
Image = pypto.Tensor([pypto.DYNAMIC, PIXELS], pypto.DT_BF16)
Channels = pypto.Tensor([GROUPS * PER_GROUP, 1], pypto.DT_FP32)


def group_mean(tile):
    by_channel = pypto.sum(tile, 1, keepdim=True)
    whole = pypto.sum(by_channel, 0, keepdim=True)
    return whole / (PER_GROUP * PIXELS)


@pypto.frontend.jit
def group_norm(x: Image, gamma: Channels, beta: Channels, y: Image):
    pypto.set_vec_tile_shapes(4, 64)
    for n in pypto.loop(x.shape[0] // (GROUPS * PER_GROUP)):
        for g in pypto.loop(GROUPS):
            channel = g * PER_GROUP
            row = n * GROUPS * PER_GROUP + channel
            tile = pypto.cast(pypto.view(x, [PER_GROUP, PIXELS], [row, 0]), pypto.DT_FP32)
            weight = pypto.view(gamma, [PER_GROUP, 1], [channel, 0])
            shift = pypto.view(beta, [PER_GROUP, 1], [channel, 0])
            mean = group_mean(tile)
            centred = tile - mean
            variance = group_mean(centred * centred)
            deviation = pypto.sqrt(variance + EPS)
            normal = centred / deviation
            scaled = normal * weight
            result = scaled + shift
            pypto.assemble(pypto.cast(result, pypto.DT_BF16, pypto.CastMode.CAST_RINT), [row, 0], y)


def reference(x, gamma, beta):
    return torch.nn.functional.group_norm(x.float(), GROUPS, gamma.flatten(), beta.flatten(), 1e-5)


def test_group_norm():
    torch.manual_seed(6)
    channels = GROUPS * PER_GROUP
    images = (torch.randn(3, channels, PIXELS) * 2 + 1).bfloat16()
    images[2, :PER_GROUP] = 0
    gamma, beta = torch.randn(channels, 1), torch.randn(channels, 1)
    x = images.view(-1, PIXELS)
    y = torch.empty_like(x)
    group_norm(x, gamma, beta, y)
    assert torch.allclose(y.view_as(images).float(), reference(images, gamma, beta), rtol=5e-3, atol=1e-4)


if __name__ == "__main__":
    test_group_norm()
