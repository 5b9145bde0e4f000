"""PyPTO's enumerations."""

import enum


class _Enum(enum.Enum):
    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self.name}"

    def __int__(self) -> int:
        return int(self.value)


class DataType(_Enum):
    """`core` is tileprobe's name for the type."""

    core: str
    bits: int

    def __new__(cls, core: str, bits: int = 0) -> "DataType":
        member = object.__new__(cls)
        member._value_ = len(cls.__members__)
        member.core = core
        member.bits = bits
        return member

    DT_INT4 = "int4", 4
    DT_INT8 = "int8", 8
    DT_INT16 = "int16", 16
    DT_INT32 = "int32", 32
    DT_INT64 = "int64", 64
    DT_FP8 = "fp8", 8
    DT_FP16 = "fp16", 16
    DT_FP32 = "fp32", 32
    DT_BF16 = "bf16", 16
    DT_HF4 = "hif4", 4
    DT_HF8 = "hif8", 8
    DT_UINT8 = "uint8", 8
    DT_UINT16 = "uint16", 16
    DT_UINT32 = "uint32", 32
    DT_UINT64 = "uint64", 64
    DT_BOOL = "bool", 8
    DT_DOUBLE = "fp64", 64
    DT_FP8E4M3 = "fp8_e4m3", 8
    DT_FP8E5M2 = "fp8_e5m2", 8
    DT_FP8E8M0 = "fp8_e8m0", 8
    DT_FP4_E2M1X2 = "fp4_e2m1x2", 8
    DT_FP4_E1M2X2 = "fp4_e1m2x2", 8
    DT_FP4_E2M1 = "fp4_e2m1", 4
    DT_FP4_E1M2 = "fp4_e1m2", 4
    DT_BOTTOM = "bottom", 0

    @property
    def is_float(self) -> bool:
        return self.core.startswith(("fp", "bf", "hif"))

    @property
    def is_integer(self) -> bool:
        return self.core.startswith(("int", "uint"))

    @property
    def is_fp4(self) -> bool:
        return self.core.startswith("fp4")

    @property
    def is_simulated(self) -> bool:
        return self.core not in ("fp8", "hif4", "bottom")


class TileOpFormat(_Enum):
    TILEOP_ND = 0
    TILEOP_NZ = 1


class CachePolicy(_Enum):
    NONE_CACHEABLE = 1


class ReduceMode(_Enum):
    ATOMIC_ADD = 0


class CastMode(_Enum):
    CAST_NONE = 0
    CAST_RINT = 1
    CAST_ROUND = 2
    CAST_FLOOR = 3
    CAST_CEIL = 4
    CAST_TRUNC = 5
    CAST_ODD = 6


class SaturationMode(_Enum):
    ON = 0
    OFF = 1


class PrecisionType(_Enum):
    INTRINSIC = 0
    HIGH_PRECISION = 1


class OpType(_Enum):
    EQ = 0
    NE = 1
    LT = 2
    LE = 3
    GT = 4
    GE = 5


class OutType(_Enum):
    BOOL = 0
    BIT = 1


class TopKAlgo(_Enum):
    MERGE_SORT = 0
    RADIX_SELECT = 1


class ReLuType(_Enum):
    NO_RELU = 0
    RELU = 1


class ConvReLuType(_Enum):
    NO_RELU = 0
    RELU = 1


class TransMode(_Enum):
    CAST_NONE = 0
    CAST_RINT = 1
    CAST_ROUND = 2


class ScatterMode(_Enum):
    NONE = 0
    ADD = 1
    MULTIPLY = 2


class AtomicRMWMode(_Enum):
    ADD = 0
    MAX = 1
    MIN = 2


class AtomicType(_Enum):
    SET = 0
    ADD = 1


class DequantScaleRoundingMode(_Enum):
    ROUND_UP = 0
    ROUND_DOWN = 1


class LogBaseType(_Enum):
    LOG_E = 0
    LOG_2 = 1
    LOG_10 = 2


class SatStatus(_Enum):
    SAT = 0
    UNSAT = 1
    UNKNOWN = 2


class CompStage(_Enum):
    ALL_COMPLETE = 0
    TENSOR_GRAPH = 1
    TILE_GRAPH = 2
    EXECUTE_GRAPH = 3
    CODEGEN_INSTRUCTION = 4
    CODEGEN_BINARY = 5


class RunMode(enum.IntEnum):
    NPU = 0
    SIM = 1


class StatusType(enum.Enum):
    """How an annotation marks an axis."""

    DYN = "DYN"
    DYNAMIC = "DYNAMIC"
    STATIC = "STATIC"


DT_INT4 = DataType.DT_INT4
DT_INT8 = DataType.DT_INT8
DT_INT16 = DataType.DT_INT16
DT_INT32 = DataType.DT_INT32
DT_INT64 = DataType.DT_INT64
DT_FP8 = DataType.DT_FP8
DT_FP16 = DataType.DT_FP16
DT_FP32 = DataType.DT_FP32
DT_BF16 = DataType.DT_BF16
DT_HF4 = DataType.DT_HF4
DT_HF8 = DataType.DT_HF8
DT_UINT8 = DataType.DT_UINT8
DT_UINT16 = DataType.DT_UINT16
DT_UINT32 = DataType.DT_UINT32
DT_UINT64 = DataType.DT_UINT64
DT_BOOL = DataType.DT_BOOL
DT_DOUBLE = DataType.DT_DOUBLE
DT_FP8E4M3 = DataType.DT_FP8E4M3
DT_FP8E5M2 = DataType.DT_FP8E5M2
DT_FP8E8M0 = DataType.DT_FP8E8M0
DT_FP4_E2M1X2 = DataType.DT_FP4_E2M1X2
DT_FP4_E1M2X2 = DataType.DT_FP4_E1M2X2
DT_FP4_E2M1 = DataType.DT_FP4_E2M1
DT_FP4_E1M2 = DataType.DT_FP4_E1M2
DT_BOTTOM = DataType.DT_BOTTOM
ROUND_UP = DequantScaleRoundingMode.ROUND_UP
ROUND_DOWN = DequantScaleRoundingMode.ROUND_DOWN
DYN = StatusType.DYN
DYNAMIC = StatusType.DYNAMIC
STATIC = StatusType.STATIC


def bytes_of(dtype: DataType) -> int:
    return (dtype.bits + 7) // 8
