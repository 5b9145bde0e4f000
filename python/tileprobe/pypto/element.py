"""A number with a type."""

from tileprobe.pypto.enums import DataType
from tileprobe.pypto.error import WRONG_VALUE, rejected


class Element:
    def __init__(self, dtype: DataType, data: int | float) -> None:
        if not isinstance(data, int | float):
            raise rejected(WRONG_VALUE, f"an Element holds an int or a float, not a {type(data).__name__}")
        self.dtype = dtype
        self.value: int | float = float(data) if dtype.is_float else int(data)

    def base(self) -> "Element":
        return self

    def __repr__(self) -> str:
        return f"Element({self.dtype}, {self.value})"
