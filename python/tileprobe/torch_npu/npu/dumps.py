"""Operator dumps, as an acl.json asks for them."""

import os

from tileprobe import _core, _route

__all__ = ["finalize_dump", "init_dump", "set_dump"]

_is_ready = False


def init_dump() -> None:
    global _is_ready
    _is_ready = True


def set_dump(cfg_file: str | os.PathLike[str]) -> None:
    if not _is_ready:
        raise RuntimeError("call torch.npu.init_dump() before torch.npu.set_dump()")
    _core.onboard.start_dumping(cfg_file, _route.route.is_trial)


def finalize_dump() -> None:
    global _is_ready
    _is_ready = False
    _core.onboard.stop_dumping()
