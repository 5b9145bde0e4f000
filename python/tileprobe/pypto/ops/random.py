"""Random numbers. The same key and counter give the same numbers at every call."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tileprobe.pypto.capture.emit import constant, emit, emit_all, operator
from tileprobe.pypto.config import get_vec_tile_shapes
from tileprobe.pypto.enums import DT_BF16, DT_FP16, DT_FP32, DataType
from tileprobe.pypto.error import WRONG_VALUE, rejected
from tileprobe.pypto.ops.checks import BAD_PARAMETER, require_950
from tileprobe.pypto.ops.conversion import from_fp32
from tileprobe.pypto.ops.creation import static_shape
from tileprobe.pypto.symbolic_scalar import integers
from tileprobe.pypto.tensor import Tensor

__all__ = ["normal", "uniform"]

_FRACTION_BITS = {DT_FP32: 23, DT_FP16: 10, DT_BF16: 7}
_PHILOX = ([1], [3])  # 3 leaves the choice to the library.
_WORDS_PER_COUNT = 4
_LEAST_UNIFORM = 1e-7  # Keeps the logarithm finite.


def _checked(
    shape: Sequence[int], key: Sequence[int], counter: Sequence[int], alg: Sequence[int], dtype: DataType
) -> tuple[list[int], dict[str, object]]:
    """The shape, and the attributes that pick the stream. The first word of the counter is always taken as 0."""
    key_words, counter_words = integers(key, "key"), integers(counter, "counter")
    if not 1 <= len(shape) <= 4:
        raise rejected(WRONG_VALUE, f"random tensors have rank 1 to 4, got shape {list(shape)}")
    if (len(key_words), len(counter_words)) != (1, 2):
        raise rejected(WRONG_VALUE, f"key holds 1 integer and counter 2, got {key_words} and {counter_words}")
    if integers(alg, "alg") not in _PHILOX:
        raise rejected(WRONG_VALUE, f"alg must be [1] or [3], which both mean Philox, got {list(alg)}")
    if dtype not in _FRACTION_BITS:
        raise rejected(WRONG_VALUE, f"random tensors are fp32, fp16 or bf16, got {dtype!r}")
    require_950("a random tensor")
    tile = get_vec_tile_shapes()
    if tile and math.prod(tile) % _WORDS_PER_COUNT:
        raise rejected(BAD_PARAMETER, f"a tile must hold a multiple of {_WORDS_PER_COUNT} random numbers, got {tile}")
    return static_shape(shape), {"key": key_words[0], "stream": counter_words[1]}


@operator
def uniform(
    shape: Sequence[int], key: Sequence[int], counter: Sequence[int], alg: Sequence[int], dtype: DataType
) -> Tensor:
    """In [0, 1)."""
    sizes, stream = _checked(shape, key, counter, alg, dtype)
    return emit("uniform", dtype=dtype, shape=sizes, bits=_FRACTION_BITS[dtype], **stream)


@operator
def normal(
    shape: Sequence[int], key: Sequence[int], counter: Sequence[int], alg: Sequence[int], dtype: DataType
) -> Tensor:
    """The Box-Muller transform of consecutive pairs of fp32 uniform numbers."""
    sizes, stream = _checked(shape, key, counter, alg, dtype)
    count = math.prod(sizes)
    pairs = (count + 1) // 2
    draws = emit("uniform", dtype=DT_FP32, shape=[pairs, 2], bits=_FRACTION_BITS[DT_FP32], **stream)
    first, second = emit_all("deinterleave", draws)
    radius = emit("sqrt", emit("log", emit("max", first, constant(_LEAST_UNIFORM, DT_FP32))) * -2.0)
    angle = second * math.tau
    points = emit("concat", emit("sin", angle) * radius, emit("cos", angle) * radius, axis=1)
    row = emit("view", emit("reshape", points, shape=[2 * pairs]), shape=[count], offsets=[0])
    return emit("reshape", from_fp32(row, dtype), shape=sizes)
