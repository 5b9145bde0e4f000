"""The vendor's fused operators that goldens use, by their documented formulas: in fp32, rounded once."""

from typing import Any

import torch

from tileprobe._unsupported import unsupported

__all__ = ["npu_add_rms_norm", "npu_rms_norm", "npu_rotary_mul", "npu_swiglu"]


def npu_rms_norm(input: Any, gamma: Any, epsilon: float = 1e-6) -> tuple[Any, Any]:
    """Normalises over gamma's axes. Also gives the reciprocal of the root mean square."""
    wide = input.float()
    reciprocal = torch.rsqrt(wide.square().mean(tuple(range(-gamma.dim(), 0)), keepdim=True) + epsilon)
    return (wide * reciprocal * gamma.float()).to(input.dtype), reciprocal


def npu_add_rms_norm(x1: Any, x2: Any, gamma: Any, epsilon: float = 1e-6) -> tuple[Any, Any, Any]:
    total = x1 + x2
    return *npu_rms_norm(total, gamma, epsilon), total


def npu_swiglu(input: Any, dim: int = -1) -> Any:
    gate, value = input.float().chunk(2, dim)
    return (torch.nn.functional.silu(gate) * value).to(input.dtype)


def npu_rotary_mul(input: Any, r1: Any, r2: Any, rotary_mode: str = "half") -> Any:
    """`r1` holds the cosines and `r2` the sines."""
    wide = input.float()
    if rotary_mode == "half":
        first, second = wide.chunk(2, -1)
        turned = torch.cat((-second, first), -1)
    elif rotary_mode == "interleave":
        turned = torch.stack((-wide[..., 1::2], wide[..., ::2]), -1).flatten(-2)
    else:
        raise unsupported(f"torch_npu.npu_rotary_mul with rotary_mode={rotary_mode!r}")
    return (wide * r1.float() + turned * r2.float()).to(input.dtype)
