"""`pl.cast`. It is one node here, and LegalizeTileCast makes a chain of one that the platform lacks."""

import functools
from typing import Any

from tileprobe import _core
from tileprobe._fp4 import Fp4
from tileprobe.pl.emit import constant, emit
from tileprobe.pl.enums import DataType
from tileprobe.pl.errors import rejected
from tileprobe.pl.ops.defining import called, choice, define, require_dtype
from tileprobe.pl.ops.operands import converted
from tileprobe.pl.ops.regions import noted
from tileprobe.pl.scalars import core_name
from tileprobe.pl.values import Shaped

# In the order of their codes.
_ROUNDINGS = {
    "none": "nearest_even",
    "rint": "nearest_even",
    "round": "nearest_away",
    "floor": "down",
    "ceil": "up",
    "trunc": "toward_zero",
    "odd": "odd",
}

_FP4 = Fp4("fp4_e2m1", emit, functools.partial(constant, dtype=DataType.FP32), DataType.FP32)


@define("cast", x="input tile")
def cast(x: Shaped, target_type: DataType, mode: object = "round") -> Any:
    require_dtype(target_type, "")
    rounding = _ROUNDINGS[choice(mode, _ROUNDINGS, "mode")]
    if x.dtype == target_type:
        if noted(x, "typed_narrower"):
            return x
        raise rejected(f"{called(x)} is {x.dtype.name} already")
    if x.dtype == DataType.FP4:
        return converted(_FP4.decode(x), target_type)
    if target_type == DataType.FP4:
        return _FP4.encode(converted(x, DataType.FP32), target_type)
    overflow = _core.cast_overflow(core_name(x.dtype), core_name(target_type))
    return emit("cast", x, dtype=target_type, round=rounding, overflow=overflow)
