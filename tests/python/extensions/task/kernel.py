from pathlib import Path

import torch


class ModelNew(torch.nn.Module):
    def forward(self, x):
        found = sorted((Path(__file__).with_name("ascendc_op") / "build").rglob("*.so"))
        if not found:
            raise RuntimeError("nothing was built")
        torch.ops.load_library(str(found[0]))  # loads
        y = torch.ops.npu.shift(x)
        return y  # returns
