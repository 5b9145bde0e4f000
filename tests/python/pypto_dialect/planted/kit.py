"""What the planted kernels share. Each has one mistake on the line marked `# @cause`, unless MENDED is set."""

import os

import pypto
import torch

MENDED = bool(os.environ.get("MENDED"))
FP32, INT32 = pypto.DT_FP32, pypto.DT_INT32
Rows = pypto.Tensor([pypto.DYNAMIC, pypto.STATIC], FP32)
Floats = pypto.Tensor([], FP32)
Integers = pypto.Tensor([], INT32)


def check(kernel, inputs, golden, start=None):
    out = (start or torch.empty_like)(golden)
    kernel(*inputs, out)
    torch.testing.assert_close(out, golden, rtol=1e-4, atol=1e-4)
