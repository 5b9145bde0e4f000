"""What the planted kernels share. Each has its mistakes on the lines marked `@cause`, unless MENDED is set."""

import os

import pypto
import torch

MENDED = bool(os.environ.get("MENDED"))
FP32 = pypto.DT_FP32
Floats = pypto.Tensor([], FP32)


def inputs(*shapes):
    torch.manual_seed(len(shapes))
    return [torch.randn(shape) for shape in shapes]


def as_data(golden):
    """The same numbers, without a trace of how they were computed."""
    return torch.tensor([float(f"{value:.9g}") for value in golden.double().flatten().tolist()]).view(golden.shape)


def check(kernel, arguments, golden):
    out = torch.zeros_like(golden)
    kernel(*arguments, out)
    torch.testing.assert_close(out, golden, rtol=1e-4, atol=1e-4)
