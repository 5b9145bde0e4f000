"""Names that our package lacks: those known to be the vendor's, and any other that a test uses outright."""

import opcode
import pkgutil
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from tileprobe import _pl_modules
from tileprobe._unsupported import unsupported_name
from tileprobe.base import frames
from tileprobe.pypto.error import unsupported as unsupported

_NAMES = {
    "pypto": """
        distributed pil functions
        Function get_last_function get_current_function get_current_scope get_options_tree ConfigScope
    """,
    "pypto.experimental": "shmem_load shmem_store",
    "pypto.runtime": "verify DistributedWorker benchmark",
}


def refusing(module: str) -> Callable[[str], Any]:
    """A `__getattr__` for a module. For one that is not listed, every public name counts as the vendor's."""
    names = _NAMES[module].split() if module in _NAMES else None

    def refuse(name: str) -> Any:
        if found := _pl_modules.NAMES.get(module, {}).get(name):
            return pkgutil.resolve_name(found if ":" in found else f"{found}:")
        is_vendors = not name.startswith("_") if names is None else name in names
        asker = sys._getframe(1)
        if is_vendors and frames.is_users(asker.f_code.co_filename):
            raise unsupported(f"{module}.{name}")
        if _is_at_a_dot(asker):
            raise unsupported_name(module, name)
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return refuse


def _is_at_a_dot(frame: FrameType) -> bool:
    """As opposed to `hasattr` or `getattr`, with which a test may ask what its release has."""
    return opcode.opname[frame.f_code.co_code[frame.f_lasti]] in ("LOAD_ATTR", "LOAD_METHOD")
