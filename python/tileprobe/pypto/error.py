"""PyPTO's exceptions, and the codes that their texts hold."""

import sys

from tileprobe._unsupported import UnsupportedError
from tileprobe._unsupported import unsupported as unsupported
from tileprobe.base import frames

WRONG_TYPE = 0xF00001
WRONG_VALUE = 0xF00002
WRONG_CALL = 0xF00003
NOT_IMPLEMENTED = 0xF00005
OUT_OF_RANGE = 0xF00008
DYNAMIC_OPERAND = 0xF0000A
WRONG_LOOP = 0xF21001
DEPENDENCY_CYCLE = 0xF21009
WRONG_TILE = 0xFC1000
UNKNOWN = 0xF0FFFF

_CODES_OF_BUILTINS: dict[type, int] = {
    TypeError: WRONG_TYPE,
    ValueError: WRONG_VALUE,
    RuntimeError: WRONG_CALL,
    NameError: 0xF00004,
    NotImplementedError: NOT_IMPLEMENTED,
    KeyError: 0xF00006,
    IndexError: OUT_OF_RANGE,
}


class PyptoError(Exception):
    """Derives from no built-in error but Exception, as the vendor's does."""

    def __init__(self, err_code: int, msg: str | Exception) -> None:
        text = str(msg)
        if "ErrCode" not in text:
            kind = f"{type(msg).__name__}: " if isinstance(msg, Exception) else ""
            text = f"ErrCode: {err_code:X}, {kind}{text}"
        super().__init__(text)


class PyptoGeneralError(PyptoError):
    """Takes its code from the type of the exception that it wraps."""

    def __init__(self, msg: str | Exception) -> None:
        super().__init__(_CODES_OF_BUILTINS.get(type(msg), UNKNOWN), msg)


class FeError(PyptoGeneralError):
    """The front end refuses a kernel or a call."""


class PyptoRtError(PyptoGeneralError):
    """The runtime refuses a launch."""


class PassError(PyptoGeneralError):
    """A compiler pass refuses a graph."""


class VerifyError(PyptoGeneralError):
    """Verification cannot be done."""


class ParserError(PyptoError):
    """The old parser refuses a kernel."""

    def __init__(self, node: object, msg: str | Exception) -> None:
        super().__init__(_CODES_OF_BUILTINS.get(type(msg), UNKNOWN), msg)
        self.node = node


class RenderedParserError(ParserError):
    """A ParserError whose text names the line."""


def rejected(
    code: int, message: str, kind: type[PyptoGeneralError] = FeError, where: frames.Location | None = None
) -> PyptoError:
    """To be raised for what the vendor refuses. It names the user's line."""
    return kind(_worded(code, where or frames.location_of_call(sys._getframe()), message))


def as_pypto_error(error: Exception, old_parser: bool = False) -> Exception:
    """What the vendor raises where `error` ends a capture. The traceback stays."""
    if isinstance(error, UnsupportedError) or (isinstance(error, PyptoError) and not old_parser):
        return error
    text = str(error)
    if not isinstance(error, PyptoError):
        code = _CODES_OF_BUILTINS.get(type(error), UNKNOWN)
        text = _worded(code, frames.location_of_error(error), f"{type(error).__name__}: {text}")
    return (RenderedParserError(None, text) if old_parser else FeError(text)).with_traceback(error.__traceback__)


def _worded(code: int, where: frames.Location | None, message: str) -> str:
    return f"ErrCode: {code:X}, {frames.prefix(where)}{message}"
