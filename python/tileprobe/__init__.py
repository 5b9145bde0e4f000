"""A precision debugger for Ascend NPU kernels."""

TYPE_CHECKING = False  # Importing `typing` would slow every command's start.
if TYPE_CHECKING:
    from tileprobe.comparison import compare as compare


def __getattr__(name: str) -> object:
    if name == "compare":
        from tileprobe.comparison import compare

        return compare
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
