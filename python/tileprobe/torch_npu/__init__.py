"""What `import torch_npu` reaches under `run` and `debug`: the device "npu", in host memory."""

import torch  # First, since under the runner it installs the backend ahead of the other hooks.

from tileprobe._unsupported import unsupported_name
from tileprobe.torch_npu import backend
from tileprobe.torch_npu import npu as npu
from tileprobe.torch_npu.elements import *  # noqa: F403
from tileprobe.torch_npu.formats import *  # noqa: F403
from tileprobe.torch_npu.operators import *  # noqa: F403
from tileprobe.torch_npu.quantisation import *  # noqa: F403

__version__ = torch.__version__.partition("+")[0]

backend.install()


def __getattr__(name: str) -> object:
    if name == "profiler":
        import tileprobe.torch_npu.profiler as profiler

        return profiler
    raise unsupported_name("torch_npu", name)
