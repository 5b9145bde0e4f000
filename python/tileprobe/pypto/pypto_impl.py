"""The few names of the vendor's native module that scripts reach for."""

import os

from tileprobe import _core
from tileprobe.pypto import absent, config, runtime
from tileprobe.pypto.capture import recording
from tileprobe.pypto.capture.emit import constant, emit, operator
from tileprobe.pypto.config import TileL0Info as TileL0Info
from tileprobe.pypto.config import TileL1Info as TileL1Info
from tileprobe.pypto.element import Element as Element
from tileprobe.pypto.enums import *  # noqa: F403
from tileprobe.pypto.ops.checks import require_dtype
from tileprobe.pypto.symbolic_scalar import SymbolicScalar as SymbolicScalar
from tileprobe.pypto.tensor import Tensor

SetGlobalConfig = config.set_process_wide
ResetOptions = config.reset_options
Reset = runtime.forget


def LogTopFolder() -> str:
    """The last output folder. It holds no profile and no trace: only what verification wrote."""
    return os.fsdecode(_core.last_output_folder())


def GetCompilerMonitorTotalElapsed() -> float:
    """In seconds. Capture is all the compiling that there is."""
    return recording.last_seconds


@operator
def ScalarDivS(operand: Tensor, value: Element, reverse: bool = False) -> Tensor:
    """`operand / value`, or with `reverse`, `value / operand`."""
    require_dtype(operand, "fp32 fp16 bf16")
    scalar = constant(value, operand.dtype)
    return emit("div", scalar, operand) if reverse else emit("div", operand, scalar)


__getattr__ = absent.refusing("pypto.pypto_impl")
