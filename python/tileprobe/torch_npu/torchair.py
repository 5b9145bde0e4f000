"""What `import torchair` reaches. `torch.compile` runs a model eagerly here, so its settings steer nothing."""

import logging

from tileprobe._unsupported import unsupported_name

__path__: list[str] = []  # It also stands for the package's submodules.

logger = logging.getLogger("torchair")


class CompilerConfig:
    """Takes any setting at any depth, as in `config.debug.graph_dump.type = "py"`."""

    def __getattr__(self, name: str) -> "CompilerConfig":
        if name.startswith("__"):
            raise AttributeError(name)
        group: CompilerConfig = vars(self).setdefault(name, CompilerConfig())
        return group


def get_npu_backend(**_: object) -> str:
    return "eager"


def __getattr__(name: str) -> object:
    raise unsupported_name("torchair", name)
