"""Operations that are short programs of others. They compute in fp32, and round once at the end."""

from __future__ import annotations

from tileprobe.pypto.capture.emit import emit, operator
from tileprobe.pypto.config import get_codegen_options, get_vec_tile_shapes
from tileprobe.pypto.enums import DT_BF16, DT_FP32, DT_INT32, PrecisionType
from tileprobe.pypto.error import WRONG_TILE, rejected
from tileprobe.pypto.memory import reshape
from tileprobe.pypto.ops.arithmetic import div
from tileprobe.pypto.ops.checks import BAD_PARAMETER, require_950, require_dtype, require_rank, require_tensor
from tileprobe.pypto.ops.comparison import maximum
from tileprobe.pypto.ops.conversion import cast
from tileprobe.pypto.ops.creation import full
from tileprobe.pypto.ops.functions import exp, sqrt
from tileprobe.pypto.ops.reduction import amax, sum
from tileprobe.pypto.tensor import Tensor

__all__ = ["rms_norm", "sigmoid", "softmax"]

_KIRINS = ("Kirin9030", "KirinX90")  # On these, sigmoid keeps the type of its input throughout.


@operator
def sigmoid(input: Tensor) -> Tensor:
    dtype = require_tensor(input).dtype if get_codegen_options().get("soc_version") in _KIRINS else DT_FP32
    denominator = exp(cast(input, dtype) * -1.0) + 1.0
    ones = full(input.shape, 1.0, dtype, valid_shape=input.valid_shape)
    return cast(div(ones, denominator, PrecisionType.INTRINSIC), input.dtype)


@operator
def softmax(input: Tensor, dim: int) -> Tensor:
    x = cast(input, DT_FP32)
    weights = exp(x - amax(x, dim, keepdim=True))
    return cast(div(weights, sum(weights, dim, keepdim=True), PrecisionType.INTRINSIC), input.dtype)


@operator
def rms_norm(input: Tensor, gamma: Tensor | None = None, epsilon: float = 1e-6) -> Tensor:
    """The mean is over the static size of the last axis, however much of it is valid."""
    x = cast(input, DT_FP32)
    mean_square = sum(x * x * (1.0 / x.shape[-1]), -1, keepdim=True)
    result = div(x, sqrt(mean_square + epsilon), PrecisionType.INTRINSIC)
    if gamma is not None:
        row = [1] * (x.dim - 1) + require_tensor(gamma).shape[:1]
        result = result * cast(reshape(gamma, row), DT_FP32)
    return cast(result, input.dtype)


def _require_columns(call: str, *matrices: Tensor) -> None:
    """The online softmax takes fp32 matrices, and no tile may cut their columns."""
    require_950(call)
    for matrix in matrices:
        require_dtype(matrix, "fp32")
        require_rank(matrix, 2, 2)
    height = max(matrix.shape[0] for matrix in matrices)
    tile = get_vec_tile_shapes()
    if tile and tile[0] < height:
        raise rejected(WRONG_TILE, f"{call} needs tiles of at least {height} rows, got {tile[0]}")


@operator
def online_softmax(scores: Tensor, scale: float) -> tuple[Tensor, Tensor, Tensor]:
    """The weights of a block of [keys, queries] in bf16, with each column's maximum and the sum of its fp32 weights."""
    _require_columns("online_softmax", scores)
    scaled = scores * float(scale)
    peak = amax(scaled, 0, keepdim=True)
    weights = exp(scaled - peak)
    return cast(weights, DT_BF16), peak, sum(weights, 0, keepdim=True)


@operator
def online_softmax_update(
    previous_max: Tensor,
    previous_sum: Tensor,
    previous_output: Tensor,
    current_max: Tensor,
    current_sum: Tensor,
    current_output: Tensor,
) -> tuple[Tensor, Tensor, Tensor]:
    """The maximum, the sum and the unnormalised output of two blocks together."""
    statistics = (previous_max, previous_sum, current_max, current_sum)
    _require_columns("online_softmax_update", previous_output, current_output, *statistics)
    shape = previous_output.shape
    if current_output.shape != shape or any(row.shape != [1, shape[1]] for row in statistics):
        raise rejected(BAD_PARAMETER, f"both outputs must have shape {shape}, and each maximum and sum {[1, shape[1]]}")
    peak = maximum(previous_max, current_max)
    old, new = exp(previous_max - peak), exp(current_max - peak)
    return peak, previous_sum * old + current_sum * new, previous_output * old + current_output * new


@operator(dynamic=True, tiled=False)
def nop(in_tensors: list[Tensor]) -> Tensor:
    """A token that orders tasks on a device. It holds nothing."""
    for tensor in in_tensors:
        require_tensor(tensor)
    return emit("declare", dtype=DT_INT32, shape=[1, 1])
