"""`tileprobe.compare` on 64 M elements, against PyTorch's own check and against merely reading the arrays."""

import contextlib
from collections.abc import Iterator
from functools import partial

import torch
from harness import Figure, peak_mib, seconds

import tileprobe

SHAPE = (8192, 8192)
DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
PEER = "torch.testing.assert_close"


def normal(dtype: torch.dtype, seed: int = 0) -> torch.Tensor:
    return torch.randn(SHAPE, generator=torch.Generator().manual_seed(seed)).to(dtype)


def with_stripes(golden: torch.Tensor) -> torch.Tensor:
    actual = golden.clone()
    actual.view(-1, 2048)[:, 1024:1056] += 1
    return actual


# From a usual fault to the dearest one, for which the whole golden is searched in vain.
FAULTS = {
    "periodic": with_stripes,
    "shifted": lambda golden: golden.view(-1).roll(2048).view(SHAPE),
    "scattered": lambda golden: normal(golden.dtype, seed=1),
}


def assert_close(actual: torch.Tensor, golden: torch.Tensor) -> None:
    with contextlib.suppress(AssertionError):
        torch.testing.assert_close(actual, golden)


def read(*tensors: torch.Tensor) -> None:
    for tensor in tensors:
        tensor.view(torch.float32).sum()


def bench_failing() -> Iterator[Figure]:
    for name, dtype in DTYPES.items():
        golden = normal(dtype)
        for kind in FAULTS if name == "fp32" else ["periodic"]:
            actual = FAULTS[kind](golden)
            ours, peer = partial(tileprobe.compare, actual, golden), partial(assert_close, actual, golden)
            assert ours().patterns[0].kind == kind
            work = f"compare, 64 M {name}, {kind}"
            yield Figure(work, seconds(ours), PEER, seconds(peer, repeats=2), times_faster=30)
            if name == "fp32":
                yield Figure(f"{work}: extra memory", peak_mib(ours), PEER, peak_mib(peer), unit="MiB", under=64)


def bench_passing() -> Iterator[Figure]:
    for name, dtype in DTYPES.items():
        golden = normal(dtype)
        actual = golden.clone()
        rounded_otherwise = actual.view(-1)[::3]
        rounded_otherwise.copy_(torch.nextafter(rounded_otherwise, torch.zeros((), dtype=dtype)))
        assert tileprobe.compare(actual, golden).passed
        ours, peer = seconds(partial(tileprobe.compare, actual, golden)), seconds(partial(read, actual, golden))
        yield Figure(f"compare, 64 M {name}, passing", ours, "one read of both (torch.sum)", peer, within_times=1.5)
