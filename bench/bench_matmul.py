"""A PyPTO matrix multiply, from the call to the written output, beside eager PyTorch in fp32 on as many threads."""

import os
from collections.abc import Iterator
from functools import partial

import torch
from harness import Figure, seconds

import tileprobe.pypto as pypto

LEAST_RATE = 0.9


@pypto.jit
def product(a: pypto.Tensor(), b: pypto.Tensor(), out: pypto.Tensor()) -> None:
    pypto.set_cube_tile_shapes([128, 128], [64, 256], [128, 128])
    out[:] = pypto.matmul(a, b, out.dtype)


def bench_square() -> Iterator[Figure]:
    torch.manual_seed(0)
    torch.set_num_threads(int(os.environ.get("TILEPROBE_THREADS") or min(len(os.sched_getaffinity(0)), 16)))
    for size in (1024, 2048):
        for name, dtype in {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}.items():
            a, b, out = torch.randn(3, size, size).to(dtype)
            wide_a, wide_b, expected = a.float(), b.float(), torch.ones(size, size)
            peer = seconds(partial(torch.matmul, wide_a, wide_b, out=expected))
            ours = seconds(partial(product, a, b, out))
            torch.testing.assert_close(out.float(), expected, rtol=torch.finfo(dtype).eps, atol=1e-3)
            yield Figure(
                f"PyPTO matmul, {size} cubed, {name}", ours, "torch.matmul, fp32", peer, times_faster=LEAST_RATE
            )
