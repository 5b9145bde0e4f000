"""The dialect's element types and enumerations, under upstream's names."""

import enum


class DataType(enum.Enum):
    """`core` is the IR's name for it, or None where it has none."""

    BOOL = ("bool", 8, "bool")
    INT4 = ("int4", 4, "int4")
    INT8 = ("int8", 8, "int8")
    INT16 = ("int16", 16, "int16")
    INT32 = ("int32", 32, "int32")
    INT64 = ("int64", 64, "int64")
    UINT4 = ("uint4", 4, None)
    UINT8 = ("uint8", 8, "uint8")
    UINT16 = ("uint16", 16, "uint16")
    UINT32 = ("uint32", 32, "uint32")
    UINT64 = ("uint64", 64, "uint64")
    FP4 = ("fp4", 4, "int4")  # The graph only moves its codes.
    FP8E4M3FN = ("fp8e4m3fn", 8, "fp8_e4m3")
    FP8E5M2 = ("fp8e5m2", 8, "fp8_e5m2")
    FP8E8M0 = ("fp8e8m0", 8, "fp8_e8m0")
    FP16 = ("fp16", 16, "fp16")
    FP32 = ("fp32", 32, "fp32")
    BF16 = ("bfloat16", 16, "bf16")
    HF4 = ("hf4", 4, None)
    HF8 = ("hf8", 8, "hif8")
    INDEX = ("index", 64, "int64")
    TASK_ID = ("task_id", 64, "int64")

    def __init__(self, text: str, bits: int, core: str | None) -> None:
        self.text, self.bits, self.core = text, bits, core

    def __str__(self) -> str:
        return self.text

    def to_string(self) -> str:
        return self.text

    def get_bit(self) -> int:
        return self.bits

    def get_byte(self) -> int:
        return (self.bits + 7) // 8

    def is_float(self) -> bool:
        return self.name.startswith(("FP", "BF", "HF"))

    def is_signed_int(self) -> bool:
        return self.name.startswith(("INT", "INDEX"))

    def is_unsigned_int(self) -> bool:
        return self.name.startswith("UINT")

    def is_int(self) -> bool:
        return self.is_signed_int() or self.is_unsigned_int()


class MemorySpace(enum.Enum):
    DDR = 0
    Vec = 1
    Mat = 2
    Left = 3
    Right = 4
    Acc = 5
    Bias = 6
    LeftScale = 7
    RightScale = 8
    ScalarLocal = 9


Mem = MemorySpace


class PadValue(enum.Enum):
    null = 0
    zero = 1
    max = 2
    min = 3


class AtomicType(enum.IntEnum):
    None_ = 0
    Add = 1


class MaskPattern(enum.IntEnum):
    P0101 = 1
    P1010 = 2
    P0001 = 3
    P0010 = 4
    P0100 = 5
    P1000 = 6
    P1111 = 7


class SplitMode(enum.Enum):
    NONE = 0
    UP_DOWN = 1
    LEFT_RIGHT = 2


class FunctionType(enum.Enum):
    Opaque = 0
    Orchestration = 1
    InCore = 2
    AIC = 3
    AIV = 4
    Group = 5
    Spmd = 6
    Inline = 7
    Graph = 8


class Level(enum.Enum):
    AIV = 0
    AIC = 1
    CORE_GROUP = 2
    CHIP_DIE = 3
    CHIP = 4
    HOST = 5
    CLUSTER_0 = 6
    CLUSTER_1 = 7
    CLUSTER_2 = 8
    GLOBAL = 9
    L2CACHE = 3
    PROCESSOR = 4
    UMA = 4
    NODE = 5
    POD = 6
    CLOS1 = 7
    CLOS2 = 8


class ParamDirection(enum.Enum):
    In = 0
    Out = 1
    InOut = 2


ArgDirection = enum.Enum("ArgDirection", "Input Output InOut OutputExisting NoDep Scalar", start=0)
CoreType = enum.Enum("CoreType", "VECTOR CUBE", start=0)
CompactMode = enum.Enum("CompactMode", "null normal", start=0)
ForKind = enum.Enum("ForKind", "Sequential Parallel Unroll Pipeline", start=0)
PipeType = enum.Enum("PipeType", "MTE1 MTE2 MTE3 M V S FIX ALL", start=0)
Role = enum.Enum("Role", "Orchestrator SubWorker", start=0)
ScopeMode = enum.Enum("ScopeMode", "AUTO MANUAL", start=0)
TensorLayout = enum.Enum("TensorLayout", "ND DN NZ MX_A_ZZ MX_B_NN", start=0)
TileLayout = enum.Enum("TileLayout", "none_box row_major col_major", start=0)
