"""Whether the tiles of one core fit its memories.

Upstream's planner shares buffers, so only what no planner could fit is refused: tiles that are live at once, with a
result taking the place of an operand that it outlives.
"""

import dataclasses
import math
from collections.abc import Sequence

from tileprobe import _core
from tileprobe.base import frames
from tileprobe.pl.enums import MemorySpace
from tileprobe.pl.errors import CapacityError
from tileprobe.pl.values import Shaped, Tensor, Tile

_MEMORIES = {
    MemorySpace.Vec: "UB",
    MemorySpace.Mat: "L1",
    MemorySpace.Left: "L0A",
    MemorySpace.Right: "L0B",
    MemorySpace.Acc: "L0C",
    MemorySpace.Bias: "bias",
}
_RESERVED_BYTES = {MemorySpace.Vec: 8 * 1024}  # Upstream gives them to no tile.
_VIEWS = {"slice", "reshape", "set_validshape", "transpose_view", "reinterpret_view", "view", "fillpad_inplace"}
# At tensor level, the compiler is free to put their results elsewhere, or to split them.
_UNPLACED = (
    "matmul",
    "gemv",
    "create",
    "full",
    "assemble",
    "transpose",
    "gather",
    "scatter",
    "aiv_shard",
    "aic_gather",
)


def cube_cores(is_950: bool) -> int:
    """Each has two vector cores beside it."""
    return 36 if is_950 else 24


@dataclasses.dataclass(eq=False)
class _Buffer:
    tile: Shaped
    space: MemorySpace
    size: int
    made: int
    last_used: int
    is_loaded: bool


class Ledger:
    def __init__(self, is_950: bool, is_halved: bool = False) -> None:
        self._is_950 = is_950
        self._is_halved = is_halved  # `pl.split` gives each vector lane half of every tile.
        self._buffers: dict[int, _Buffer] = {}
        self._lines: list[frames.Location | None] = []

    def note(self, call: str, operands: Sequence[Shaped], result: object, where: frames.Location | None) -> None:
        now = len(self._lines)
        self._lines.append(where)
        held = [self._buffers.get(operand.value) for operand in operands]
        for buffer in filter(None, held):
            buffer.last_used = now
            if buffer.space == MemorySpace.Vec and buffer.is_loaded and call.startswith(("matmul", "batch_", "gemv")):
                buffer.space = MemorySpace.Mat  # Where the compiler puts a load that feeds the cube.
        if not isinstance(result, Shaped) or any(result.value == operand.value for operand in operands):
            return
        if call in _VIEWS or (call == "assemble" and held):
            if held and held[0]:
                self._buffers[result.value] = held[0]
        elif (space := _space(call, operands, held, result)) and all(isinstance(each, int) for each in result.shape):
            size = math.prod(each for each in result.shape if isinstance(each, int)) * result.dtype.bits // 8
            share = 2 if self._is_halved and space == MemorySpace.Vec else 1
            self._buffers[result.value] = _Buffer(result, space, size // share, now, now, call == "load")

    def check(self) -> None:
        live: list[_Buffer] = []
        for buffer in dict.fromkeys(self._buffers.values()):
            if buffer.last_used == buffer.made:
                continue
            live = [other for other in live if other.last_used > buffer.made] + [buffer]
            sharing = sorted((other for other in live if other.space == buffer.space), key=lambda other: -other.size)
            needed = sum(other.size for other in sharing)
            room = _core.memory_bytes(_MEMORIES[buffer.space], self._is_950) - _RESERVED_BYTES.get(buffer.space, 0)
            if needed > room:
                tiles = ", ".join(f"{other.tile.name or 'a temporary'} ({other.size})" for other in sharing[:6])
                raise CapacityError(
                    f"{buffer.space.name} buffer usage ({needed} bytes) exceeds the {room} bytes of the Ascend "
                    f"{'950' if self._is_950 else '910B'}; live here: {tiles}. Use smaller tiles",
                    self._lines[buffer.made],
                )


def _space(call: str, operands: Sequence[Shaped], held: Sequence[_Buffer | None], result: Shaped) -> MemorySpace | None:
    """None where the compiler may yet choose another."""
    if call == "cast" and not any(each and each.space == MemorySpace.Vec for each in held):
        return None  # The cube may convert on its way out.
    if isinstance(result, Tile):
        is_retiled = result.space == MemorySpace.Acc and not any(
            isinstance(operand, Tile) and operand.space == MemorySpace.Left for operand in operands
        )
        return None if is_retiled or result.space not in _MEMORIES else result.space
    if not isinstance(result, Tensor) or any(word in call for word in _UNPLACED):
        return None
    return MemorySpace.Vec
