"""Reductions of rows and of columns. They stop at the valid shape, as the instruction library does."""

from typing import Any

from tileprobe.pl.emit import emit
from tileprobe.pl.errors import rejected
from tileprobe.pl.ops.arithmetic import require_scratch
from tileprobe.pl.ops.defining import (
    axis_of,
    define,
    exceeds,
    require_alike,
    require_dtype,
    require_rank,
    require_same_shape,
    shown,
)
from tileprobe.pl.ops.regions import stated_valid
from tileprobe.pl.values import Shaped, Tile

_KINDS = ("sum", "max", "min", "prod", "argmax", "argmin")


def _check_scratch(name: str, x: Shaped, scratch: Tile | None) -> None:
    if name.startswith("row") or "arg" in name:
        require_scratch(x, scratch)
    elif scratch is not None and name != "col_sum":
        raise rejected("it takes no scratch tile")
    if scratch is None or name.startswith("col_arg"):
        return
    require_alike(x, scratch)
    if name.startswith("row_arg"):
        require_same_shape(x, scratch)
    elif name.startswith("row") and (scratch.rank != x.rank or any(map(exceeds, x.shape, scratch.shape))):
        raise rejected(f"the scratch tile {shown(scratch.shape)} must be at least as large as {shown(x.shape)}")


def _define(side: str, kind: str) -> None:
    name = f"{side}_{kind}"

    @define(name, x="input tile")
    def _(x: Shaped, tmp_tile: Tile | None = None, *, axis: int | None = None, keep_dim: bool = True) -> Any:
        require_rank(x, 2 if side == "col" or isinstance(x, Tile) else 1)
        require_dtype(x.dtype, "INT16 INT32 FP16 FP32" if name == "row_min" else "")
        _check_scratch(name, x, tmp_tile)
        if 0 in (stated_valid(x) or ()):
            raise rejected("its operand has no valid element")
        return emit(
            "arg_reduce" if kind.startswith("arg") else "reduce",
            x,
            axis=axis_of(x, (-1 if side == "row" else -2) if axis is None else axis),
            kind=kind.removeprefix("arg"),
            keepdim=keep_dim,
            in_order=1 if name in ("col_sum", "col_prod") and tmp_tile is None else None,
            may_read_padding=1,
        )


for _side in ("row", "col"):
    for _kind in _KINDS:
        _define(_side, _kind)
