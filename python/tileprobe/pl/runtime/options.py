"""`RunConfig` and the enumerations of its fields. Only the platform changes what is computed."""

import dataclasses
import enum
import os
from typing import Any

from tileprobe.pl.runtime.internals import internals_of

PLATFORMS = ("a2a3sim", "a2a3", "a5sim", "a5")

BackendType = enum.Enum("BackendType", "Ascend910B Ascend950", start=0)
DiagnosticPhase = enum.Enum("DiagnosticPhase", "NONE PRE_PIPELINE POST_PASS POST_PIPELINE", start=0)
MemoryPlanner = enum.Enum("MemoryPlanner", "PYPTO DSA_RP PTOAS", start=0)
OptimizationStrategy = enum.Enum("OptimizationStrategy", {"Default": "Default"})
PassDumpLevel = enum.Enum("PassDumpLevel", "NONE CONCISE EXPLICIT", start=0)
VerificationLevel = enum.Enum("VerificationLevel", "NONE BASIC ROUNDTRIP", start=0)


@dataclasses.dataclass
class RunConfig:
    __test__ = False

    platform: str = "a2a3sim"
    device_id: int = 0
    rtol: float = 1e-5
    atol: float = 1e-5
    strategy: OptimizationStrategy = OptimizationStrategy.Default
    backend_type: BackendType = BackendType.Ascend910B
    dump_passes: bool | PassDumpLevel = False
    save_kernels: bool = False
    save_kernels_dir: str | None = None
    codegen_only: bool = False
    enable_chip_swimlane: int = 0
    enable_dump_args: int = 0
    enable_pmu: int = 0
    enable_dep_gen: bool = False
    enable_scope_stats: bool = False
    compile_profiling: bool = False
    diagnostic_phase: DiagnosticPhase | None = None
    disabled_diagnostics: Any = None
    golden_data_dir: str | None = None
    aicpu_thread_num: int | None = None
    ring_task_window: Any = None
    ring_heap: Any = None
    ring_dep_pool: Any = None
    distributed_config: Any = None
    analyze_auto_scopes_for_deps: bool = False
    memory_planner: MemoryPlanner | None = None
    dump_ptoas_passes: bool = False

    def __post_init__(self) -> None:
        self.backend_type = backend_of(self.platform)
        dump_level_of(self.dump_passes)
        if self.enable_dump_args not in range(4):
            raise ValueError(
                "enable_dump_args must be 0 (off), 1 (marked arguments), 2 (all) or 3 (all, with payloads only for the "
                f"marked), and is {self.enable_dump_args!r}"
            )
        self.save_kernels = self.save_kernels or self.any_dfx_enabled()

    def any_dfx_enabled(self) -> bool:
        return DfxOptions.from_run_config(self).any()


@dataclasses.dataclass(frozen=True)
class DfxOptions:
    """What a run is asked to record."""

    enable_chip_swimlane: int = 0
    enable_dump_args: int = 0
    enable_pmu: int = 0
    enable_dep_gen: bool = False
    enable_scope_stats: bool = False

    def any(self) -> bool:
        return any(dataclasses.astuple(self))

    @classmethod
    def from_run_config(cls, config: RunConfig) -> "DfxOptions":
        return cls(*(getattr(config, field.name) for field in dataclasses.fields(cls)))


def backend_of(platform: str) -> BackendType:
    if platform not in PLATFORMS:
        raise ValueError(f"Invalid platform {platform!r}: it must be one of {', '.join(PLATFORMS)}")
    return BackendType.Ascend950 if platform.startswith("a5") else BackendType.Ascend910B


def platform_of(backend: BackendType) -> str:
    return "a5sim" if backend == BackendType.Ascend950 else "a2a3sim"


def dump_level_of(dump_passes: object) -> PassDumpLevel:
    if isinstance(dump_passes, bool):
        return PassDumpLevel.CONCISE if dump_passes else PassDumpLevel.NONE
    if not isinstance(dump_passes, PassDumpLevel):
        raise TypeError(f"dump_passes must be True, False or a PassDumpLevel, and is {dump_passes!r}")
    return dump_passes


def get_default_verification_level() -> VerificationLevel:
    word = os.environ.get("PYPTO_VERIFY_LEVEL") or "basic"
    if word.upper() not in VerificationLevel.__members__:
        raise ValueError(f"PYPTO_VERIFY_LEVEL must be none, basic or roundtrip, and is {word!r}")
    return VerificationLevel[word.upper()]


def verification_level_of(level: object) -> VerificationLevel:
    if not isinstance(level, VerificationLevel | None):
        raise TypeError(f"verification_level must be a VerificationLevel, and is {level!r}")
    return level or get_default_verification_level()


def ignored(*_: object, **__: object) -> None:
    """Stands for a call that only sets up upstream's own toolchain or its logs."""


__getattr__ = internals_of("pypto.pypto_core.passes")
