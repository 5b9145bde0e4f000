"""What a kernel is refused with. The translator adds the user's file and line, so a message only gives the cause."""

from tileprobe._unsupported import UnsupportedError, unsupported_at
from tileprobe.base import frames

__path__: list[str] = []  # It stands for `pypto.language.parser` and the modules under it.


class ParserError(Exception):
    """Upstream's compiler would refuse the kernel too."""

    def __init__(self, message: str, where: frames.Location | None = None) -> None:
        super().__init__(message)
        self.message, self.where = message, where

    def __str__(self) -> str:
        return frames.prefix(self.where) + self.message


class ParserSyntaxError(ParserError):
    """A statement or an expression that the dialect does not have."""


class ParserTypeError(ParserError):
    """An annotation that is wrong, or that a value does not fit."""


class UndefinedVariableError(ParserError):
    """A name that nothing defines."""


class InvalidOperationError(ParserError, ValueError):
    """An operation with arguments that it does not take."""


class CapacityError(ParserError, ValueError):
    """Tiles that do not fit their memory."""


class PartialCodegenError(ParserError, RuntimeError):
    """A kernel that upstream's code generator gives up on."""


def rejected(message: str) -> ParserError:
    """To be raised by an operation for what upstream refuses. The operation's name is put before the message."""
    return InvalidOperationError(message)


def unsupported(what: str) -> UnsupportedError:
    """To be raised for what upstream has and we lack: "tileprobe does not support {what}". It gives `inconclusive`."""
    from tileprobe.pl import building

    graph = building.active()
    return unsupported_at(what, graph.where() if graph else None)
