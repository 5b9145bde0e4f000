"""PyPTO's Tensor: an annotation, a placeholder, or a value of the kernel that is being captured."""

import importlib
import itertools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from tileprobe.pypto.capture import recording
from tileprobe.pypto.enums import CachePolicy, DataType, StatusType, TileOpFormat
from tileprobe.pypto.error import WRONG_CALL, WRONG_TYPE, WRONG_VALUE, rejected
from tileprobe.pypto.symbolic_scalar import SymbolicScalar, SymInt, integers

if TYPE_CHECKING:
    from tileprobe.pypto.capture.values import Binding

# `x.name(...)` is `pypto.name(x, ...)`.
_METHODS = """
    acosh add amax amin argmax argmin asinh axpy_ ceil clone cos cosh cumprod cumsum div erfc exp exp2 expand_clone
    expm1 fillpad floor fmod gather gathermask gcd greater hypot index_add log log10 log1p log2 logical_not lrelu
    matmul maximum mrgsort mul pad permute prelu quant_mx reciprocal relu remainder round rsqrt scatter scatter_
    scatter_update sigmoid sign signbit sin sinh softmax sort32 sqrt sub sum tanh topk transpose tril triu trunc
    unsqueeze var view where
"""
_ids = itertools.count()


def _late(module: str = "") -> Any:
    """The operations are written in terms of Tensor, so they cannot be imported before it."""
    return importlib.import_module(f"tileprobe.pypto{module}")


def _forward(name: str) -> Callable[..., "Tensor"]:
    def method(self: "Tensor", /, *arguments: object, **keywords: object) -> Any:
        return getattr(_late(), name)(self, *arguments, **keywords)

    method.__name__ = name
    return method


class Tensor:
    binding: "Binding | None" = None
    home: recording.Block | None = None  # The block in which it was made.
    source: Any = None  # The torch tensor that `from_torch` wrapped.
    data_ptr: int | None = None
    device: Any = None
    ori_shape: list[int] | None = None
    explicit_dtype: DataType | None = None
    explicit_format: TileOpFormat | None = None
    declared_shape: Sequence[Any] = ()  # With its markers. An axis given as -1 has a named scalar.
    _name = ""
    _id: int | None = None
    _uncached = False

    def __init__(
        self,
        shape: Sequence[Any] | None = None,
        dtype: DataType | None = None,
        name: str = "",
        format: TileOpFormat | None = None,
        data_ptr: int | None = None,
        device: Any = None,
        ori_shape: list[int] | None = None,
    ) -> None:
        if not isinstance(dtype, DataType | None):
            raise rejected(WRONG_TYPE, f"a tensor's dtype is one of pypto.DT_*, not {dtype!r}")
        self.explicit_dtype, self.explicit_format = dtype, format
        self.dtype = dtype or DataType.DT_FP32
        self.data_ptr, self.device, self.ori_shape = data_ptr, device, ori_shape
        self._name = name
        self.declared_shape = _checked_shape(() if shape is None else shape)
        if graph := recording.active():
            self.home = graph.block
            if self.declared_shape and not any(is_open(size) for size in self.declared_shape):
                declare = _late(".capture.values").declare
                self.binding = declare(self.dtype, self.declared_shape, name, graph.block, graph.block.id)

    def __class_getitem__(cls, parts: Any) -> "Tensor":
        """`Tensor[[4, 8], DT_FP16]`, in any order."""
        kinds = {"shape": list | tuple, "dtype": DataType, "format": TileOpFormat, "name": str}
        keywords: dict[str, Any] = {"dtype": DataType.DT_FP32}
        for part in parts if isinstance(parts, tuple) else (parts,):
            if isinstance(part, dict):
                keywords |= part
            keywords |= {key: part for key, kind in kinds.items() if isinstance(part, kind)}
        return cls(**keywords)

    @classmethod
    def bound(cls, dtype: DataType, binding: "Binding") -> "Tensor":
        tensor = cls.__new__(cls)
        tensor.dtype, tensor.binding = dtype, binding
        return tensor

    def rebind(self, dtype: DataType, binding: "Binding") -> None:
        self.dtype, self.binding = dtype, binding
        self.name = self._name

    @property
    def shape(self) -> list[Any]:
        """An int for each static axis, and a SymbolicScalar for each dynamic one."""
        return list(self.binding.shape if self.binding else self.declared_shape)

    @property
    def valid_shape(self) -> list[SymInt]:
        return _late(".memory").valid_shape_of(self)  # type: ignore[no-any-return]

    @property
    def dim(self) -> int:
        return len(self.binding.shape if self.binding else self.declared_shape)

    @property
    def is_dynamic(self) -> bool:
        return not all(type(size) is int for size in (self.binding.shape if self.binding else self.declared_shape))

    @property
    def format(self) -> TileOpFormat:
        return self.explicit_format or TileOpFormat.TILEOP_ND

    @property
    def name(self) -> str:
        return self._name

    @name.setter
    def name(self, text: str) -> None:
        self._name = text
        binding = self.binding
        if text and binding and binding.graph is recording.active() and binding.position is None:
            binding.graph.builder.name(binding.value, text)

    @property
    def id(self) -> int:
        if self._id is None:
            self._id = next(_ids)
        return self._id

    def is_empty(self) -> bool:
        return False

    def base(self) -> "Tensor":
        return self

    def copy(self, name: str = "") -> "Tensor":
        """A new tensor of the same type, which holds nothing yet."""
        return Tensor(self.shape, self.dtype, name or self.name, self.format)

    def set_cache_policy(self, policy: CachePolicy, value: bool) -> None:
        self._uncached = value

    def get_cache_policy(self, policy: CachePolicy) -> bool:
        return self._uncached

    def move(self, other: "Tensor") -> None:
        """From here on, this tensor stands for `other`. A parameter's memory is written."""
        if not isinstance(other, Tensor):
            raise rejected(WRONG_TYPE, f"a {type(other).__name__} cannot be moved into a tensor")
        _late(".capture.values").assign(self, other)

    def assemble(self, input: "Tensor", offsets: Sequence[SymInt]) -> None:
        _late().assemble(input, offsets, self)

    def reshape(
        self, shape: Sequence[SymInt], *, valid_shape: Sequence[SymInt] | None = None, inplace: bool = False
    ) -> Any:
        return _late().reshape(self, shape, valid_shape=None if inplace else valid_shape, inplace=inplace)

    def fill_(self, other: float) -> "Tensor":
        self.move(_late().full(self.shape, other, self.dtype))
        return self

    def triu_(self, diagonal: SymInt = 0) -> "Tensor":
        self.move(_late().triu(self, diagonal))
        return self

    def tril_(self, diagonal: SymInt = 0) -> "Tensor":
        self.move(_late().tril(self, diagonal))
        return self

    def index_add_(self, dim: int, index: "Tensor", source: "Tensor", *, alpha: float = 1) -> "Tensor":
        _late().index_add_(self, dim, index, source, alpha=alpha)
        return self

    def __getitem__(self, key: Any) -> Any:
        return _late(".subscript").read(self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        _late(".subscript").store(self, key, value)

    def __iter__(self) -> NoReturn:
        raise rejected(WRONG_TYPE, "a Tensor is not iterable")

    __add__ = __radd__ = _forward("add")
    __mul__ = __rmul__ = _forward("mul")
    __sub__, __truediv__, __neg__ = _forward("sub"), _forward("div"), _forward("neg")
    __mod__, __pow__ = _forward("remainder"), _forward("pow")
    __lt__, __le__, __gt__, __ge__ = _forward("lt"), _forward("le"), _forward("greater"), _forward("ge")
    __eq__, __ne__ = _forward("eq"), _forward("ne")  # type: ignore[assignment]
    __hash__ = object.__hash__
    __array_ufunc__ = None  # So that a NumPy scalar on the left defers to the operators here.

    def __pos__(self) -> "Tensor":
        return self

    def __rsub__(self, other: float) -> "Tensor":
        return -(self - other)

    def __rtruediv__(self, other: float) -> Any:
        return _late().reciprocal(self) * other

    def __floordiv__(self, other: "Tensor | float") -> Any:
        return _late().floor(self / other)

    def __matmul__(self, other: "Tensor") -> Any:
        if other.dtype.core not in ("fp32", "fp16", "bf16", "int8"):
            raise rejected(WRONG_CALL, f"`@` does not take {other.dtype.name}")
        return _late().matmul(self, other, DataType.DT_INT32 if other.dtype is DataType.DT_INT8 else other.dtype)

    def __repr__(self) -> str:
        return f"Tensor({self.shape}, {self.dtype.name}{f', {self.name!r}' if self.name else ''})"

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Callable[..., Any]: ...


for _method in _METHODS.split():
    setattr(Tensor, _method, _forward(_method))


def _is_marker(size: object) -> bool:
    return size is ... or isinstance(size, StatusType)


def is_open(size: object) -> bool:
    """Whether only an argument can say what the size is."""
    if isinstance(size, SymbolicScalar) and size.is_symbol():
        return size.name not in recording.current().named_sizes
    return _is_marker(size)


def _checked_shape(shape: Sequence[Any]) -> list[Any]:
    if not isinstance(shape, Sequence):
        raise rejected(WRONG_TYPE, f"a tensor's shape is a list, not a {type(shape).__name__}")
    sizes = [size if _is_marker(size) else integers([size], "a tensor's shape")[0] for size in shape]
    if any(size is ... for size in sizes[:-1]):
        raise rejected(WRONG_VALUE, "`...` can only end a tensor's shape")
    if any(isinstance(size, int) and size < -1 for size in sizes):
        raise rejected(WRONG_VALUE, f"{sizes} is no shape")
    return [
        SymbolicScalar(f"dynamic size {next(_ids)}") if isinstance(size, int) and size < 0 else size for size in sizes
    ]
