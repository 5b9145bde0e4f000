"""What `import pypto.language as pl` gives."""

import importlib
from typing import Any

from tileprobe.pl import enums as _enums
from tileprobe.pl.annotations import (
    Array,
    DynVar,
    InOut,
    MemRef,
    Out,
    Ptr,
    Scalar,
    Tensor,
    TensorView,
    Tile,
    TileView,
    Tuple,
    dynamic,
)
from tileprobe.pl.enums import (
    AtomicType,
    CompactMode,
    ForKind,
    FunctionType,
    Level,
    Mem,
    MemorySpace,
    PadValue,
    PipeType,
    Role,
    ScopeMode,
    SplitMode,
    TensorLayout,
    TileLayout,
)
from tileprobe.pl.functions import function, inline, program
from tileprobe.pl.names import Namespace as _Namespace
from tileprobe.pl.names import Operation as _Operation

# ruff: noqa: F401

__path__: list[str] = []

globals().update(_enums.DataType.__members__ | TensorLayout.__members__)

AUTO = -1
RUNTIME = type("Runtime", (), {"__repr__": lambda _: "pl.RUNTIME"})()
IntLike = int
TaskId = Scalar.__class_getitem__(_enums.DataType.TASK_ID)

adir = _Namespace("adir")
array = _Namespace("array")
optimizations = _Namespace("optimizations")
prefetch = _Namespace("prefetch")
system = _Namespace("system", AUTO=AUTO)
tensor = _Namespace("tensor")
tile = _Namespace("tile", MaskPattern=_enums.MaskPattern)

# These need the translator, which needs this module.
_LATE = dict.fromkeys(("parse", "loads", "parse_program", "loads_program"), "text") | {
    "jit": "jit",
    "JITFunction": "jit",
}


def __getattr__(name: str) -> Any:
    if name in _LATE:
        return getattr(importlib.import_module(f"tileprobe.pl.{_LATE[name]}"), name)
    if name.startswith("_"):
        raise AttributeError(f"module 'pypto.language' has no attribute {name!r}")
    return _Operation(name)
