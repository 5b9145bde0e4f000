"""Versions, the compiler, the CPU, the cache and the disk."""

import importlib.metadata
import platform
import shutil
import tempfile
from collections.abc import Iterator

from tileprobe import _core
from tileprobe.doctor.check import Check

_PACKAGES = ("tileprobe", "numpy", "ml_dtypes", "torch", "pytest", "distributed", "mcp")
_LEAST_FREE_BYTES = 1 << 30


def checks() -> Iterator[Check]:
    found = [f"{name} {version}" for name in _PACKAGES if (version := version_of(name))]
    yield Check("versions", "ok", ", ".join([*found[:1], f"Python {platform.python_version()}", *found[1:]]))
    yield _compiler()
    try:
        level, levels = _core.host.simd_levels()
        yield Check("SIMD", "ok", f"{level} on {platform.machine()}, of {', '.join(levels)}; all give the same bits")
    except _core.InputError as error:
        yield Check("SIMD", "failed", str(error))
    cache = _core.host.cache_folder()
    if cache:
        yield Check("cache", "ok", cache)
    else:
        yield Check(
            "cache", "warning", "no folder can be written, so every kernel is compiled anew", "set TILEPROBE_CACHE"
        )
    free, folder = min(
        (shutil.disk_usage(folder).free, folder) for folder in filter(None, (cache, tempfile.gettempdir()))
    )
    detail = f"{free / 2**30:.1f} GiB free under {folder}"
    yield (
        Check("disk", "ok", detail)
        if free >= _LEAST_FREE_BYTES
        else Check("disk", "warning", detail, "free some space")
    )


def version_of(package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return ""


def _compiler() -> Check:
    try:
        command, family, version = _core.host.compiler()
    except _core.InputError as error:
        return Check("compiler", "failed", str(error), "Ascend C needs one; PyPTO and pl do not")
    detail = f"{family} {version}, as {' '.join(command)}"
    if shutil.which("addr2line") is None:
        return Check("compiler", "failed", f"{detail}, but no addr2line", "install binutils, or findings have no lines")
    return Check("compiler", "ok", detail)
