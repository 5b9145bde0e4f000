"""Lets the test import the vendor's packages by their own names, and gives it ours."""

import importlib
import os
import sys
import types
from collections.abc import Sequence
from importlib.machinery import ModuleSpec

from tileprobe import _pl_modules
from tileprobe._unsupported import unsupported_module
from tileprobe.base.patching import on_import

_PACKAGES = {
    "pypto": "tileprobe.pypto",
    "pypto_pro": "tileprobe.pypto_pro",  # We have none, so its import is reported as unsupported.
    "simpler": "tileprobe.simpler",  # Likewise, but for the modules that the `pl` dialect lists.
    "torch_npu": "tileprobe.torch_npu",
    "torchair": "tileprobe.torch_npu.torchair",
}
_MODULES = dict.fromkeys(
    ("torchair.configs", "torchair.configs.compiler_config", "torchair.core", "torchair.core.utils"),
    _PACKAGES["torchair"],
)
_STARTUP = os.path.join(os.path.dirname(os.path.dirname(__file__)), "startup")


def install() -> None:
    if _Finder in sys.meta_path:
        return
    sys.meta_path.insert(0, _Finder)
    on_import("torch", lambda _: importlib.import_module("tileprobe.torch_npu.backend").install())


def export() -> None:
    """Prepares the environment, through which the Python processes that the test starts get the same packages."""
    os.environ.setdefault("TILE_FWK_DEVICE_ID", "0")
    others = [folder for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep) if folder not in ("", _STARTUP)]
    os.environ["PYTHONPATH"] = os.pathsep.join([_STARTUP, *others])


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: types.ModuleType | None = None) -> ModuleSpec | None:
        if name.partition(".")[0] not in _PACKAGES:
            return None
        return ModuleSpec(name, _Loader, is_package=True)  # type: ignore[arg-type]


class _Loader:
    """Puts our module in the place of an empty one, so that both names reach one object."""

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        return None

    @staticmethod
    def exec_module(module: types.ModuleType) -> None:
        theirs = module.__name__
        package, dot, rest = theirs.partition(".")
        ours = (_MODULES | _pl_modules.MODULES).get(theirs) or _PACKAGES[package] + dot + rest
        try:
            sys.modules[theirs] = importlib.import_module(ours)
        except ModuleNotFoundError as error:
            if not f"{ours}.".startswith(f"{error.name}."):
                raise
            raise unsupported_module(theirs) from None
        # A first import of `pypto.tensor` would put that module in the place of the class of the same name.
        for name, loaded in list(sys.modules.items()):
            if name.startswith(f"{ours}."):
                sys.modules.setdefault(theirs + name.removeprefix(ours), loaded)
