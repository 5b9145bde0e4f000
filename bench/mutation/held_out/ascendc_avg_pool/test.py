from pathlib import Path

import torch

from tileprobe import ascendc


def reference(image):
    return torch.nn.functional.avg_pool2d(image.float(), 3, stride=2, padding=1, count_include_pad=False)


def test_avg_pool():
    torch.manual_seed(21)
    height, width = 7, 10
    image = torch.randn(48, height, width).half()
    x = image.permute(1, 2, 0).contiguous()
    y = torch.empty(4, 5, 48, dtype=torch.float16)
    module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
    module.avg_pool[3](x, y, height, width)
    torch.testing.assert_close(y.permute(2, 0, 1).float(), reference(image), rtol=6e-4, atol=1e-5)


if __name__ == "__main__":
    test_avg_pool()
