"""Arithmetic with one value for each row or for each column."""

from typing import Any

from tileprobe.pl.emit import emit, valid_shape
from tileprobe.pl.errors import rejected
from tileprobe.pl.ops.defining import called, define, differ, require_alike, require_rank, shown, static
from tileprobe.pl.ops.operands import compute, converted, promoted, ramp, scalar_operand
from tileprobe.pl.ops.regions import with_rank
from tileprobe.pl.ops.transfers import put
from tileprobe.pl.values import Number, Shaped, Tensor, Tile

_BLOCK_BYTES = 32
_STEPS = {"sub": ["sub"], "mul": ["mul"], "div": ["div"], "max": ["max"], "min": ["min"], "expdif": ["sub", "exp"]}
# The axis along which the vector is repeated, and the other one.
_AXES = {"row": (-1, -2), "col": (-2, -1)}
_KEYWORDS = {"x": "lhs tile tensor target", "vector": "rhs row_vec col_vec col_tile"}


def _checked(side: str, x: Shaped, vector: Shaped) -> Any:
    require_rank(x, 2)
    require_rank(vector, 2)
    repeated, kept = _AXES[side]
    if side == "col" and isinstance(x, Tile) and not differ(vector.shape[kept], x.shape[kept]):
        if vector.shape[repeated] != 1:  # Upstream checks nothing here, and the instruction takes the first row.
            vector = emit("view", vector, shape=[*vector.shape[:-2], 1, x.shape[-1]], offsets=[0] * vector.rank)
    elif vector.shape[repeated] != 1 or differ(vector.shape[kept], x.shape[kept]):
        wanted = [x.shape[-2], 1] if side == "row" else [1, x.shape[-1]]
        raise rejected(
            f"beside the shape {shown(x.shape)}, {called(vector)} must be {shown(wanted)}, and is {shown(vector.shape)}"
        )
    return with_rank(vector, x.rank)


def _define_arithmetic(side: str, suffix: str, steps: list[str]) -> None:
    @define(f"{side}_expand_{suffix}", **_KEYWORDS)  # type: ignore[arg-type]
    def _(x: Shaped, vector: Shaped) -> Any:
        result = compute(steps[0], x, _checked(side, x, vector))
        return emit(steps[1], result) if steps[1:] else result


def _define_repetition(side: str) -> None:
    @define(f"{side}_expand", **_KEYWORDS)  # type: ignore[arg-type]
    def _(x: Shaped, vector: Shaped) -> Any:
        """Takes only the shapes from `x`."""
        source = converted(_checked(side, x, vector), promoted(x.dtype, vector.dtype))
        return emit("expand", source, shape=x.shape, valid=valid_shape(x))


for _side in _AXES:
    _define_repetition(_side)
    for _suffix, _steps in _STEPS.items():
        _define_arithmetic(_side, _suffix, _steps)
_define_arithmetic("col", "add", ["add"])


@define("row_expand_add", **_KEYWORDS)  # type: ignore[arg-type]
def row_expand_add(x: Shaped, vector: Shaped, tmp: Tile | None = None) -> Any:
    """A tile may also give 32 bytes for each row, which are repeated along it."""
    require_alike(x, vector)
    lanes = _BLOCK_BYTES // x.dtype.get_byte()
    if isinstance(vector, Tile) and vector.rank > 1 and vector.shape[-1] == lanes:
        places = compute("remainder", ramp(static(x.shape)[-1]), lanes)
        return emit("add", x, emit("index_select", vector, places, axis=vector.rank - 1))
    return emit("add", x, _checked("row", x, vector))


@define("expands")
def expands(target: Shaped, scalar: Number) -> Any:
    one = emit("reshape", scalar_operand(scalar, target.dtype), shape=[1] * target.rank)
    into = target.space if isinstance(target, Tile) else None
    return emit("expand", one, shape=target.shape, valid=valid_shape(target), into=into)


@define("tensor.expand_clone", src="input")
def expand_clone(src: Tensor, target: Tensor) -> Any:
    """Fills `target` with `src`, repeated along at most one axis."""
    require_rank(src, 3, 3)
    require_rank(target, 3, 3)
    if sum(map(differ, src.shape, target.shape)) > 1:
        raise rejected(f"from {shown(src.shape)} to {shown(target.shape)}, more than one axis would be repeated")
    return put(target, emit("expand", src, shape=target.shape), [0, 0, 0])
