"""What the cube unit demands of a convolution."""

import math
from typing import NamedTuple

from tileprobe import _core
from tileprobe.pypto import config
from tileprobe.pypto.enums import DataType, bytes_of
from tileprobe.pypto.error import OUT_OF_RANGE, WRONG_VALUE, rejected
from tileprobe.pypto.platform import is_950
from tileprobe.pypto.symbolic_scalar import SymInt

_OVER_CAPACITY = 0xFC6101
_LONGEST_AXIS = 1_000_000
_FRACTAL = 16  # Elements.
_BLOCK = 32  # Bytes.


class Axis(NamedTuple):
    size: int
    window: int
    stride: int = 1
    dilation: int = 1
    paddings: tuple[int, int] = (0, 0)

    @property
    def span(self) -> int:
        return (self.window - 1) * self.dilation + 1

    @property
    def windows(self) -> int:
        return int(self.windows_in(self.size))

    def windows_in(self, size: SymInt) -> SymInt:
        return (size + sum(self.paddings) - self.span + self.stride) // self.stride


def require_geometry(input: list[int], weight: list[int], axes: list[Axis], groups: int, dtype: DataType) -> None:
    for size in input + weight:
        _require_range("each size", size, 1, _LONGEST_AXIS)
    for axis in axes:
        _require_range("a stride", axis.stride, 1, 63)
        _require_range("a dilation", axis.dilation, 1, 63)
        _require_range("each size of the result", axis.windows, 1, _LONGEST_AXIS)
        if max(axis.paddings) >= axis.window:
            raise rejected(WRONG_VALUE, f"the paddings {axis.paddings} must be less than the window, {axis.window}")
        for padding in axis.paddings:
            _require_range("a padding", padding, 0, 255)
    _require_range("groups", groups, 1, 65535)
    if input[1] != weight[1] * groups or weight[0] % groups:
        raise rejected(WRONG_VALUE, f"an input of shape {input} and a weight of shape {weight} make no {groups} groups")
    height, width = _plane(axes)
    _require_range("the window's height and width", max(height.window, width.window), 1, 255)
    _require_range("the window's area", height.window * width.window, 1, 65535 * bytes_of(dtype) // _BLOCK)


def require_tile(weight: list[int], axes: list[Axis], groups: int, dtype: DataType, has_bias: bool) -> None:
    l1, l0, has_l0 = config.get_conv_tile_shapes()
    if l1 == config.TileL1Info():
        raise rejected(OUT_OF_RANGE, "conv needs a tile shape: call `pypto.set_conv_tile_shapes` before it")
    height, width = _plane(axes)
    size = bytes_of(dtype)
    block = _BLOCK // size
    _require_range("tileHin", l1.tileHin, 1, height.size)
    _require_range("tileWin", l1.tileWin, 1, width.size)
    _require_range("tileBatch", l1.tileBatch, 1, 1)
    _require_range("tileCinFmap", l1.tileCinFmap, block, weight[1], block)
    _require_range("tileCinWeight", l1.tileCinWeight, block, weight[1], block)
    _require_range("tileN in L1", l1.tileN, 1, weight[0] // groups, _FRACTAL)
    if width.windows % _FRACTAL and l1.tileHout != 1:
        raise rejected(WRONG_VALUE, f"tileHout must be 1, as the result's width is no multiple of {_FRACTAL}")
    _require_range("tileHout", l1.tileHout, 1, height.windows)
    _require_range("tileWout", l1.tileWout, 1, width.windows, _FRACTAL)

    if has_l0:
        depths = [channels * math.prod(weight[2:]) for channels in (l1.tileCinFmap, l1.tileCinWeight)]
        _require_range("tileH", l0.tileH, 1, l1.tileHout)
        _require_range("tileW", l0.tileW, 1, l1.tileWout, _FRACTAL)
        _require_range("tileK", l0.tileK, 1, min(depths), block)
        _require_range("tileN in L0", l0.tileN, 1, l1.tileN, _FRACTAL)
        if any(depth % l0.tileK for depth in depths):
            raise rejected(WRONG_VALUE, f"tileK is {l0.tileK}, which does not divide the depths in L1, {depths}")
        _require_room("L0A", l0.tileH * l0.tileW * l0.tileK * size)
        _require_room("L0B", l0.tileK * l0.tileN * size)
        _require_room("L0C", l0.tileH * l0.tileW * l0.tileN * 4)

    places = math.prod(
        min((windows - 1) * axis.stride + axis.span, axis.size)
        for axis, windows in ((height, l1.tileHout), (width, l1.tileWout))
    )
    filters = (l1.tileCinWeight * height.window * width.window + has_bias) * l1.tileN
    _require_room("L1", (places * l1.tileCinFmap + filters) * size)


def _plane(axes: list[Axis]) -> list[Axis]:
    """Height and width."""
    return [Axis(1, 1), *axes][-2:]


def _require_range(what: str, value: int, least: int, most: int, multiple: int = 1) -> None:
    """`most` is first rounded up to the multiple."""
    most += -most % multiple
    if not least <= value <= most:
        raise rejected(OUT_OF_RANGE, f"{what} must be from {least} to {most}, not {value}")
    if value % multiple:
        raise rejected(WRONG_VALUE, f"{what} must be a multiple of {multiple}, not {value}")


def _require_room(buffer: str, needed: int) -> None:
    if needed > (room := _core.memory_bytes(buffer, is_950())):
        raise rejected(_OVER_CAPACITY, f"the tile needs {needed} bytes of {buffer}, which has {room // 1024} KiB")
