"""Many data scripts import TensorFlow, or the package `bfloat16`, only for NumPy's missing bf16 type."""

import importlib.abc
import importlib.util
import sys
import types
from collections.abc import Callable
from importlib.machinery import ModuleSpec


def offer(assume: Callable[[str], object]) -> None:
    """Where such a package is not installed, importing it gives ml_dtypes' type and nothing else."""

    class Finder:
        @staticmethod
        def find_spec(name: str, *_: object) -> ModuleSpec | None:
            return importlib.util.spec_from_loader(name, Loader()) if name in ("tensorflow", "bfloat16") else None

    class Loader(importlib.abc.Loader):
        def exec_module(self, module: types.ModuleType) -> None:
            import ml_dtypes

            def lacks(name: str) -> None:
                kind = AttributeError if name.startswith("_") else ImportError
                raise kind(f"{module.__name__} is not installed, and the script needs its {name}")

            assume(f"{module.__name__} is not installed, so ml_dtypes gave the scripts their bfloat16")
            described = types.SimpleNamespace(as_numpy_dtype=ml_dtypes.bfloat16)
            kind = described if module.__name__ == "tensorflow" else ml_dtypes.bfloat16
            vars(module).update(bfloat16=kind, __getattr__=lacks)

    sys.meta_path.append(Finder)
