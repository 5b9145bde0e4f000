"""Scoped state: tile shapes, labels and options. An operation takes what is in force when it is captured."""

import contextlib
import dataclasses
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tileprobe.pypto import option_table
from tileprobe.pypto.error import WRONG_TYPE, WRONG_VALUE, rejected, unsupported
from tileprobe.pypto.symbolic_scalar import SymInt, integers

__all__ = [
    "ConvTile",
    "CubeTile",
    "get_codegen_options",
    "get_conv_tile_shapes",
    "get_cube_tile_shapes",
    "get_debug_options",
    "get_global_config",
    "get_host_options",
    "get_pass_options",
    "get_vec_tile_shapes",
    "get_verify_options",
    "options",
    "reset_options",
    "set_codegen_options",
    "set_conv_tile_shapes",
    "set_cube_tile_shapes",
    "set_debug_options",
    "set_global_config",
    "set_host_options",
    "set_matrix_size",
    "set_options",
    "set_pass_options",
    "set_print_options",
    "set_semantic_label",
    "set_vec_tile_shapes",
    "set_verify_options",
]

Options = dict[str, Any]


@dataclasses.dataclass
class TileL1Info:
    tileHin: int = 0
    tileHout: int = 0
    tileWin: int = 0
    tileWout: int = 0
    tileCinFmap: int = 0
    tileCinWeight: int = 0
    tileN: int = 0
    tileBatch: int = 0


@dataclasses.dataclass
class TileL0Info:
    tileH: int = 0
    tileW: int = 0
    tileK: int = 0
    tileN: int = 0


class CubeTile(NamedTuple):
    """The sizes in L0 and in L1. `k` has a third, for the right operand in L1. All are 0 until they are set."""

    m: list[int]
    k: list[int]
    n: list[int]
    enable_split_k: bool = False


class ConvTile(NamedTuple):
    tile_l1_info: TileL1Info
    tile_l0_info: TileL0Info
    set_l0_tile: bool = False


@dataclasses.dataclass(frozen=True)
class Settings:
    vec_tile: tuple[int, ...] = ()
    cube_tile: CubeTile = CubeTile([0, 0], [0, 0, 0], [0, 0])  # noqa: RUF009
    conv_tile: ConvTile = ConvTile(TileL1Info(), TileL0Info())  # noqa: RUF009
    matrix_size: tuple[int, ...] = ()
    label: str = ""
    options: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # By names such as "pass.enable_slice".


_settings = Settings()
_process_wide: Options = {}


def snapshot() -> Settings:
    return _settings


def restore(settings: Settings) -> None:
    global _settings
    _settings = settings


def _change(**fields: Any) -> None:
    restore(dataclasses.replace(_settings, **fields))


def hints() -> dict[str, object]:
    """The attributes that every node gets."""
    found: dict[str, object] = {"vec_tile": list(_settings.vec_tile)} if _settings.vec_tile else {}
    if _settings.label:
        found["label"] = _settings.label
    return found


class options(contextlib.ContextDecorator):
    """A scope, as a decorator or a context manager. It takes the keywords of `set_options`."""

    def __init__(self, name: str = "", **settings: Any) -> None:
        self._settings = settings
        self._outer: list[Settings] = []

    def __enter__(self) -> "options":
        outer = snapshot()
        set_options(**self._settings)
        self._outer.append(outer)
        return self

    def __exit__(self, *_: object) -> None:
        restore(self._outer.pop())


def set_options(
    *,
    vec_tile_shapes: Sequence[int] | None = None,
    cube_tile_shapes: Sequence[Any] | None = None,
    conv_tile_shapes: Sequence[Any] | None = None,
    matrix_size: Sequence[int] | None = None,
    **groups: Options | None,
) -> None:
    """`groups` are `pass_options`, `runtime_options` and so on."""
    changed: Options = {}
    for keyword, entries in groups.items():
        changed |= option_table.checked(keyword.removesuffix("_options"), entries or {})
    _change(options={**_settings.options, **changed})
    if vec_tile_shapes is not None:
        set_vec_tile_shapes(*vec_tile_shapes)
    if cube_tile_shapes is not None:
        set_cube_tile_shapes(*cube_tile_shapes)
    if conv_tile_shapes is not None:
        set_conv_tile_shapes(*conv_tile_shapes[:2])
    if matrix_size is not None:
        set_matrix_size(matrix_size)


def get_options(group: str) -> Options:
    chosen = {**_process_wide, **_settings.options}
    return {key: chosen.get(f"{group}.{key}", default) for key, default in option_table.defaults(group).items()}


def reset_options() -> None:
    restore(Settings())


def set_vec_tile_shapes(*shapes: SymInt) -> None:
    _change(vec_tile=tuple(_constants(shapes, "a vector tile")))


def get_vec_tile_shapes() -> list[int]:
    return list(_settings.vec_tile)


def set_cube_tile_shapes(m: Sequence[int], k: Sequence[int], n: Sequence[int], enable_split_k: bool = False) -> None:
    rows, depth, columns = (_constants(sizes, "a cube tile") for sizes in (m, k, n))
    if len(rows) != 2 or len(columns) != 2 or len(depth) not in (2, 3):
        raise rejected(WRONG_VALUE, f"a cube tile has two sizes for m and n, and two or three for k, not {m}, {k}, {n}")
    _change(cube_tile=CubeTile(rows, [*depth, depth[1]][:3], columns, bool(enable_split_k)))


def get_cube_tile_shapes() -> CubeTile:
    return _settings.cube_tile


def set_conv_tile_shapes(tile_l1_info: TileL1Info, tile_l0_info: TileL0Info | None = None) -> None:
    _change(conv_tile=ConvTile(tile_l1_info, tile_l0_info or TileL0Info(), tile_l0_info is not None))


def get_conv_tile_shapes() -> ConvTile:
    return _settings.conv_tile


def set_matrix_size(size: Sequence[int]) -> None:
    _change(matrix_size=tuple(size))


def set_semantic_label(label: str) -> None:
    if not isinstance(label, str):
        raise rejected(WRONG_TYPE, f"a label is a str, not a {type(label).__name__}")
    if re.fullmatch(r"func\d+_\d+", label):
        raise rejected(WRONG_VALUE, f"labels of the form of {label!r} are reserved for the keys of pass options")
    _change(label=label)


def set_pass_options(**entries: Any) -> None:
    set_options(pass_options=entries)


def get_pass_options() -> Options:
    return get_options("pass")


def set_host_options(**entries: Any) -> None:
    set_options(host_options=entries)


def get_host_options() -> Options:
    return get_options("host")


def set_codegen_options(**entries: Any) -> None:
    set_options(codegen_options=entries)


def get_codegen_options() -> Options:
    return get_options("codegen")


def set_verify_options(**entries: Any) -> None:
    set_options(verify_options=entries)


def get_verify_options() -> Options:
    return get_options("verify")


def set_debug_options(**entries: Any) -> None:
    set_options(debug_options=entries)


def get_debug_options() -> Options:
    return get_options("debug")


def set_operation_options(**entries: Any) -> None:
    set_options(operation_options=entries)


def get_operation_options() -> Options:
    return get_options("operation")


def set_print_options(*, edgeitems: int = 3, precision: int = 4, threshold: int = 10, linewidth: int = 10) -> None:
    set_options(
        print_options={"edgeitems": edgeitems, "precision": precision, "threshold": threshold, "linewidth": linewidth}
    )


def set_process_wide(entries: Options) -> None:
    """Changes defaults, beneath every scope."""
    _process_wide.update(entries)


def set_global_config(key: str, value: object) -> None:
    set_process_wide({f"global.{key}": value})


def get_global_config(key: str) -> Any:
    if f"global.{key}" not in _process_wide:
        raise unsupported(f"reading the default of the global option {key!r}")
    return _process_wide[f"global.{key}"]


def _constants(sizes: Sequence[SymInt], what: str) -> list[int]:
    return [int(size) for size in integers(sizes, what)]
