"""`torch.npu`, which is also `torch_npu.npu`."""

from tileprobe._unsupported import unsupported_name
from tileprobe.torch_npu.npu.devices import *  # noqa: F403
from tileprobe.torch_npu.npu.dumps import *  # noqa: F403
from tileprobe.torch_npu.npu.graphs import *  # noqa: F403
from tileprobe.torch_npu.npu.streams import *  # noqa: F403


def __getattr__(name: str) -> object:
    raise unsupported_name("torch.npu", name)
