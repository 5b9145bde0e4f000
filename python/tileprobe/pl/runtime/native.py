"""`pypto.pypto_core` and `pypto.runtime.log_config`, as far as tests import from them."""

from tileprobe.pl.enums import DataType
from tileprobe.pl.runtime import ir
from tileprobe.pl.runtime import options as passes
from tileprobe.pl.runtime.internals import internals_of
from tileprobe.pypto.logging import LogLevel

# ruff: noqa: F401

__path__: list[str] = []

configure_log = _set_thread_log_level = _clear_thread_log_level = passes.ignored

__getattr__ = internals_of("pypto.pypto_core")
