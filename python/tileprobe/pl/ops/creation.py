"""Tensors and tiles from nothing."""

from typing import Any

from tileprobe.pl import memory, scalars
from tileprobe.pl.emit import add, emit, wrap
from tileprobe.pl.enums import DataType, MemorySpace
from tileprobe.pl.errors import rejected
from tileprobe.pl.ops.defining import define, exceeds, integers, require_dtype, shown, static
from tileprobe.pl.ops.operands import as_bits, ramp
from tileprobe.pl.ops.regions import with_valid
from tileprobe.pl.values import Int, Number, Scalar

_LEVELS = {"tensor": MemorySpace.DDR, "tile": MemorySpace.Vec}
_WORD = 1 << 32
_MIXER = 0x1E3779B97F4A7C15  # Odd, so that counters which differ give streams which differ.


@define("tensor.create tensor.create_tensor", anywhere=True)
def create_tensor(
    shape: object, dtype: DataType, layout: object = None, manual_dep: bool = False, init_value: Number | None = None
) -> Any:
    require_dtype(dtype, "")
    return memory.created(integers(shape, "shape"), dtype, init_value)


@define("tile.create tile.create_tile")
def create_tile(
    shape: object,
    dtype: DataType,
    target_memory: MemorySpace = MemorySpace.Vec,
    transpose: bool | None = None,
    *,
    flat_layout: bool | None = None,
) -> Any:
    require_dtype(dtype, "")
    if (transpose or flat_layout) and target_memory != MemorySpace.Mat:
        raise rejected("only a tile in Mat has a choice of layout")
    return emit("declare", dtype=dtype, shape=static(shape), into=target_memory or MemorySpace.Vec)


@define("tensor.create_l1")
def create_l1(shape: object, dtype: DataType, transpose: bool = False) -> Any:
    return create_tensor(static(shape), dtype)


def _constant(value: object) -> Any:
    if not isinstance(value, int | float):
        raise rejected("its value must be known at compile time; pl.expands takes a scalar")
    return value


@define("tensor.full", anywhere=True)
def full(shape: object, dtype: DataType, value: object) -> Any:
    return create_tensor(shape, dtype, init_value=_constant(value))


@define("tile.full")
def full_tile(shape: object, dtype: DataType, value: object) -> Any:
    require_dtype(dtype, "")
    return emit("full", dtype=dtype, shape=static(shape), value=_constant(value), into=MemorySpace.Vec)


def _valid_within(shape: list[int], valid_shape: object) -> list[int]:
    valid = static(integers(valid_shape, "valid shape", len(shape)), "valid shape") if valid_shape else shape
    if any(map(exceeds, valid, shape)):
        raise rejected(f"the valid shape {shown(valid)} does not lie within the shape {shown(shape)}")
    return valid


@define("tile.tri")
def tri(
    diagonal: Int, shape: object, valid_shape: object = None, dtype: DataType = DataType.INT32, upper: bool = False
) -> Any:
    require_dtype(dtype, "INT8 UINT8 INT16 UINT16 INT32 UINT32 FP16 BF16 FP32")
    extents = static(integers(shape, "shape", 2))
    ones = emit("full", dtype=dtype, shape=extents, value=1, valid=_valid_within(extents, valid_shape))
    return emit("triangle", ones, diagonal=diagonal, upper=upper, into=MemorySpace.Vec)


def _joined(low: Int, high: Int) -> Any:
    """The 64 bits of two words, as a signed integer."""
    pair = scalars.binary("bit_and", low, _WORD - 1) + scalars.cast(high, DataType.INT64) * _WORD
    return pair if isinstance(pair, Scalar) else scalars.cast(pair, DataType.INT64)


def _define_generators(level: str, space: MemorySpace) -> None:
    @define(f"{level}.ci {level}.arange")
    def ci(start: Int, shape: object, dtype: DataType = DataType.INT32, descending: bool = False) -> Any:
        require_dtype(dtype, "INT16 INT32 UINT16 UINT32")
        *rows, count = extents = static(shape)
        if count == 1 or any(extent != 1 for extent in rows):
            raise rejected(f"it fills one row of several elements, and the shape is {shown(extents)}")
        return emit("reshape", ramp(count, start, -1 if descending else 1, dtype), shape=extents, into=space)

    @define(f"{level}.random")
    def random(
        key0: Int,
        key1: Int,
        counter0: Int,
        counter1: Int,
        counter2: Int,
        counter3: Int,
        shape: object,
        valid_shape: object = None,
        dtype: Any = DataType.UINT32,
        rounds: Any = 10,
    ) -> Any:
        """Philox, though not in the order in which a device's lanes draw from it."""
        if isinstance(valid_shape, DataType):  # A tensor has none, so its later arguments come earlier.
            valid_shape, dtype, rounds = None, valid_shape, dtype if isinstance(dtype, int) else rounds
        require_dtype(dtype, "INT32 UINT32")
        if rounds not in (7, 10):
            raise rejected(f"it takes 7 or 10 rounds, and not {rounds}")
        extents = static(integers(shape, "shape", 2))
        words = integers([key0, key1, counter0, counter1, counter2, counter3], "keys and counters")
        key, low, high = map(_joined, words[::2], words[1::2])
        stream = scalars.cast((high + rounds) * _MIXER + low, DataType.INT64)
        (draws,) = add("uniform", [], {"dtype": "fp64", "shape": extents, "key": key, "stream": stream, "bits": 32})
        (scale,) = add("full", [], {"dtype": "fp64", "shape": [], "value": float(_WORD)})
        (bits,) = add("cast", add("mul", [draws, scale], {}), {"dtype": DataType.UINT32})
        return with_valid(as_bits(wrap(bits, space), dtype), _valid_within(extents, valid_shape))


for _level, _space in _LEVELS.items():
    _define_generators(_level, _space)
