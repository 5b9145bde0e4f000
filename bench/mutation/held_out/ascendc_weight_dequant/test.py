import sys
from pathlib import Path

import torch

from tileprobe import ascendc


def reference(w, scale, zero):
    grouped = w.view(len(w), -1, 32).float()
    return ((grouped - zero[..., None]) * scale[..., None]).flatten(1)


torch.manual_seed(25)
rows, cols = 46, 192
w = torch.randint(-128, 128, (cols, rows), dtype=torch.int8).t().contiguous()
scale = torch.rand(rows, cols // 32) * 0.02 + 0.001
zero = torch.randint(-8, 8, (rows, cols // 32)).float()
y = torch.empty(rows, cols, dtype=torch.bfloat16)
module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
module.weight_dequant[4](w, scale, zero, y, rows, cols)
golden = reference(w, scale, zero).bfloat16()
wrong = int((y != golden).sum())
print(f"{wrong} of {y.numel()} differ")
sys.exit(1 if wrong else 0)
