"""What annotations are made of. Python evaluates those of a signature, and the translator all of them again."""

import dataclasses
from typing import Any

from tileprobe.pl import values
from tileprobe.pl.enums import DataType, MemorySpace, ParamDirection, TensorLayout
from tileprobe.pl.errors import ParserTypeError
from tileprobe.pl.values import Declared


@dataclasses.dataclass(frozen=True)
class DynVar:
    """An extent that a launch fixes. Arithmetic on one that is not yet bound gives one without a name."""

    name: str

    def _unknown(self, _: object) -> "DynVar":
        return DynVar("")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __floordiv__ = __rfloordiv__ = __mod__ = _unknown


def dynamic(name: str) -> DynVar:
    if not isinstance(name, str) or not name.isidentifier():
        raise ValueError(f"the name of a dynamic extent must be an identifier, and {name!r} is none")
    return DynVar(name)


@dataclasses.dataclass(frozen=True)
class Ptr:
    """What `pl.tile.alloc` gives. `base` keeps it apart from the others while no pass has placed it."""

    space: MemorySpace
    base: int


class MemRef:
    """`MemRef(ptr, offset, bytes)` in a dump. One that a user declares by name only steers upstream's planner."""

    def __init__(self, *parts: Any, **_: Any) -> None:
        self.pointer = parts[0] if len(parts) == 3 else None
        self.offset = parts[1] if len(parts) == 3 else None

    def __getitem__(self, slot: object) -> "MemRef":
        return self


class TileView:
    def __init__(self, valid_shape: Any = None, *_: Any, **options: Any) -> None:
        self.valid, self.options = valid_shape, options


class TensorView(TileView):
    def __init__(self, stride: Any = None, layout: Any = None, valid_shape: Any = None, **options: Any) -> None:
        super().__init__(valid_shape, stride=stride, layout=layout, **options)


class Annotation:
    kind: type = object

    def __class_getitem__(cls, given: Any) -> Declared:
        declared = Declared(cls.kind)
        for part in given if isinstance(given, tuple) else (given,):
            if isinstance(part, DataType):
                declared.dtype = part
            elif isinstance(part, MemorySpace):
                declared.space = part
            elif isinstance(part, MemRef):
                declared.memref = part
            elif isinstance(part, TensorLayout):
                declared.view["layout"] = part
            elif isinstance(part, TileView):
                declared.valid = list(part.valid) if part.valid else None
                declared.view |= part.options
            elif declared.shape is None and declared.dtype is None:
                declared.shape = list(part) if isinstance(part, list | tuple) else [part]
            else:
                raise ParserTypeError(f"pl.{cls.__name__}[...] takes a shape and an element type, and not {part!r}")
        if declared.dtype is None:
            raise ParserTypeError(f"pl.{cls.__name__}[...] lacks its element type")
        return declared


class Tensor(Annotation):
    kind = values.Tensor


class Tile(Annotation):
    kind = values.Tile


class Scalar(Annotation):
    kind = values.Scalar


class Array(Annotation):
    kind = values.Array


class Tuple(Annotation):
    def __class_getitem__(cls, given: Any) -> Declared:
        return Declared(tuple)


class Out(Annotation):
    direction = ParamDirection.Out

    def __class_getitem__(cls, given: Any) -> Declared:
        return dataclasses.replace(declared_by(given), direction=cls.direction)


class InOut(Out):
    direction = ParamDirection.InOut


def declared_by(annotation: object) -> Declared:
    if isinstance(annotation, Declared):
        return annotation
    if isinstance(annotation, DataType):
        return Declared(values.Scalar, annotation)
    if annotation in (int, float, bool):
        return Declared(values.Scalar, DataType.FP32 if annotation is float else None)
    return Declared(annotation.kind if isinstance(annotation, type) and issubclass(annotation, Annotation) else object)
