"""A profiler that runs the profiled code and records nothing: the simulation's timing says nothing about hardware."""

import enum

from tileprobe._unsupported import unsupported_name

ProfilerActivity = enum.Enum("ProfilerActivity", "CPU NPU")
ProfilerLevel = enum.Enum("ProfilerLevel", "Level0 Level1 Level2 Level_none")
ExportType = enum.Enum("ExportType", "Text Db")
AiCMetrics = enum.Enum(
    "AiCMetrics",
    "AiCoreNone PipeUtilization ArithmeticUtilization Memory MemoryL0 MemoryUB ResourceConflictRatio L2Cache",
)


def _setting(*_: object, **__: object) -> None: ...


schedule = tensorboard_trace_handler = _ExperimentalConfig = _setting


class profile:
    __init__ = __exit__ = start = step = stop = _setting

    def __enter__(self) -> "profile":
        return self

    def __getattr__(self, name: str) -> object:
        raise unsupported_name("torch_npu.profiler.profile", name)


def __getattr__(name: str) -> object:
    raise unsupported_name("torch_npu.profiler", name)
