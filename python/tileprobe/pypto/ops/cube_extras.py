"""`extend_params` of a matrix multiply: what the cube unit does before and after the sum."""

import ctypes
import dataclasses
import numbers
from typing import Any

from tileprobe.pypto.capture.emit import constant, emit
from tileprobe.pypto.enums import DT_FP32, DT_INT32, DataType, ReLuType, TransMode
from tileprobe.pypto.error import DYNAMIC_OPERAND, WRONG_CALL, WRONG_TYPE, rejected
from tileprobe.pypto.ops.cube_checks import BAD_FORMAT, BAD_OPERATION, BAD_SHAPE, is_nz, require_type
from tileprobe.pypto.platform import is_950
from tileprobe.pypto.tensor import Tensor

_SCALE_MASK = -(1 << 13)  # A scale keeps 10 fraction bits.
_LEAST_SCALE = 1e-6  # A smaller one counts as not given.
_TF32_ROUNDING = {TransMode.CAST_RINT: "nearest_even", TransMode.CAST_ROUND: "nearest_away"}


@dataclasses.dataclass(frozen=True)
class Extras:
    bias_tensor: Tensor | None = None
    scale_tensor: Tensor | None = None
    scale: float = 0.0
    relu_type: ReLuType = ReLuType.NO_RELU
    trans_mode: TransMode = TransMode.CAST_NONE

    @classmethod
    def of(cls, extend_params: dict[str, Any] | None) -> "Extras":
        require_type(extend_params, dict, "extend_params", optional=True)
        kinds = {
            "bias_tensor": Tensor,
            "scale_tensor": Tensor,
            "scale": numbers.Real,
            "relu_type": ReLuType,
            "trans_mode": TransMode,
        }
        for key, value in (extend_params or {}).items():
            if key not in kinds:
                raise rejected(WRONG_TYPE, f"extend_params has no key {key!r}; it has {', '.join(kinds)}")
            require_type(value, kinds[key], key, optional=kinds[key] is Tensor)
        return cls(**(extend_params or {}))

    @property
    def tf32(self) -> str | None:
        return _TF32_ROUNDING.get(self.trans_mode)

    @property
    def scales(self) -> bool:
        return self.scale_tensor is not None or abs(self.scale) > _LEAST_SCALE

    @property
    def follows_sum(self) -> bool:
        """Whether there is work for `finish`."""
        return self.scales or self.relu_type is ReLuType.RELU

    def check(self, dtype: DataType, out_dtype: DataType, shape: list[int], split_k: bool) -> None:
        """`dtype` is that of the matrices, and `shape` that of their product."""
        if self.tf32 and dtype is not DT_FP32:
            raise rejected(WRONG_CALL, f"trans_mode is for matrices of DT_FP32, not of {dtype.name}")
        if split_k and (self.follows_sum or self.bias_tensor is not None):
            raise rejected(BAD_OPERATION, "enable_split_k does not go with a bias, a scale or ReLU")
        if split_k and out_dtype not in (DT_FP32, DT_INT32):
            raise rejected(BAD_OPERATION, f"enable_split_k gives DT_FP32 or DT_INT32, not {out_dtype.name}")
        if self.bias_tensor is not None:
            if len(shape) > 2 and self.bias_tensor.dim not in ((2, 3) if len(shape) == 3 else (2,)):
                raise rejected(WRONG_CALL, f"a product of shape {shape} takes no bias of {self.bias_tensor.dim} axes")
            _require_row("bias_tensor", self.bias_tensor, _bias_dtypes(dtype), shape)
        if self.scale_tensor is not None:
            _require_row("scale_tensor", self.scale_tensor, ["int64", "uint64"], shape)
        quantises = out_dtype.core == "int8" or (dtype.core, out_dtype.core) == ("int8", "fp16")
        if self.scales and not quantises:
            raise rejected(WRONG_TYPE, f"a product of {dtype.name} into {out_dtype.name} takes no scale")
        if quantises and not self.scales:
            raise rejected(BAD_OPERATION, f"a product of {dtype.name} into {out_dtype.name} needs a scale")

    def finish(self, sums: Tensor, out_dtype: DataType) -> Tensor:
        if self.relu_type is ReLuType.RELU:
            sums = emit("relu", sums)
        if self.scales:
            sums = emit("mul", _as(sums, DT_FP32), self._factor())
        return _as(sums, out_dtype)

    def _factor(self) -> Tensor:
        if self.scale_tensor is None or abs(self.scale) > _LEAST_SCALE:
            factor = ctypes.c_float(self.scale)
            ctypes.c_int32.from_buffer(factor).value &= _SCALE_MASK
            return constant(factor.value, DT_FP32)
        low_half = emit("cast", self.scale_tensor, dtype=DT_INT32, overflow="wrap")
        return emit("bitcast", emit("bit_and", low_half, constant(_SCALE_MASK, DT_INT32)), dtype=DT_FP32)


def _as(tensor: Tensor, dtype: DataType) -> Tensor:
    return tensor if tensor.dtype is dtype else emit("cast", tensor, dtype=dtype)


def _bias_dtypes(dtype: DataType) -> list[str]:
    by_input = {
        "int8": "int32",
        "fp32": "fp32",
        "fp16": "fp32 fp16",
        "bf16": "fp32 bf16" if is_950() else "fp32",
    }
    return by_input.get(dtype.core, "fp32 fp16 bf16").split()


def _require_row(name: str, row: Tensor, dtypes: list[str], shape: list[int]) -> None:
    """One value for each column of the product, perhaps for each of its batches."""
    if row.dtype.core not in dtypes:
        raise rejected(WRONG_TYPE, f"{name} must be {' or '.join(dtypes)} here, not {row.dtype.core}")
    if is_nz(row):
        raise rejected(BAD_FORMAT, f"{name} must be in the ND format")
    if row.is_dynamic:
        raise rejected(DYNAMIC_OPERAND, f"{name} has a dynamic axis; cut a static piece with `view` first")
    batches = zip(row.shape[:-2], shape, strict=False)
    if row.dim not in (2, len(shape)) or row.shape[-2:] != [1, shape[-1]] or any(n not in (1, m) for n, m in batches):
        raise rejected(BAD_SHAPE, f"{name} of shape {row.shape} is no row of a product of shape {shape}")
