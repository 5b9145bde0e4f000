"""The simulated chip. A script may assign to `npuarch`."""

from tileprobe import _core

_ASCEND_950 = "DAV_3510"

npuarch = _core.chip()[1]


def is_950() -> bool:
    return npuarch == _ASCEND_950
