"""`tileprobe.dumps.read`: the tensors of a device's dumps, as NumPy arrays."""

import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from tileprobe import _core
from tileprobe.comparison import Record

__all__ = ["Dump", "Entry", "read"]

_NUMPY_TYPES: dict[str, Any] = {
    "fp64": np.float64,
    "fp32": np.float32,
    "fp16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "fp8_e4m3": ml_dtypes.float8_e4m3fn,
    "fp8_e5m2": ml_dtypes.float8_e5m2,
    "fp8_e8m0": ml_dtypes.float8_e8m0fnu,
}


class Entry(Record):
    """One tensor of a dump. Its attributes are the fields of an entry of `dump show --json`."""

    def __init__(self, fields: dict[str, Any], listing: _core.dumps.Listing, number: int) -> None:
        super().__init__(fields)
        if fields["recorded"]:  # JSON holds these as strings when they are not finite.
            self["recorded"] = Record((key, value and float(value)) for key, value in fields["recorded"].items())
        self._listing = listing
        self._number = number

    def array(self, layout: str = "", shape: Sequence[int] | None = None) -> NDArray[Any]:
        """The elements, read-only and mapped where the file allows. Those that were not dumped are masked.

        `layout` undoes FRACTAL_NZ, NC1HWC0 or FRACTAL_Z: "ND" gives the original shape, and "NCHW", "NHWC" or "HWCN"
        that order. `shape` stands for an original shape that the dump does not record.
        """
        dtype, extents, elements = self._listing.elements(self._number, layout, shape)
        array: NDArray[Any] = elements.view(_NUMPY_TYPES.get(dtype, dtype)).reshape(extents)
        if self.dumped is None:
            return array
        whole: NDArray[Any] = np.ma.masked_all(math.prod(self.shape), array.dtype)  # type: ignore[no-untyped-call]
        whole[: array.size] = array
        return whole.reshape(self.shape)


class Dump(Mapping[str, NDArray[Any]]):
    """The arrays of a dump by their labels, in order of time. Each is read when it is asked for.

    `entries` also has the tensors of which only statistics were recorded, `prints` has what the kernels printed, and
    `skipped` the files that could not be read, with the reasons.
    """

    def __init__(self, listing: _core.dumps.Listing, layout: str) -> None:
        fields = json.loads(listing.to_json())
        self.entries = [Entry(entry, listing, number) for number, entry in enumerate(fields["entries"])]
        self.prints = [Record(item) for item in fields["prints"]]
        self.skipped = [Record(item) for item in fields["skipped"]]
        self._layout = layout
        self._by_label: dict[str, Entry] = {}
        for number, entry in enumerate(self.entries):
            if entry.has_elements:  # Labels repeat only across folders.
                self._by_label[f"{entry.label}#{number}" if entry.label in self._by_label else entry.label] = entry

    def __getitem__(self, label: str) -> NDArray[Any]:
        return self._by_label[label].array(self._layout)

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_label)

    def __len__(self) -> int:
        return len(self._by_label)

    def __repr__(self) -> str:
        return f"Dump(entries={len(self.entries)}, prints={len(self.prints)}, skipped={len(self.skipped)})"


def read(
    path: str | os.PathLike[str],
    *,
    match: str | None = None,
    role: str | None = None,
    core: str | int | None = None,
    desc: int | None = None,
    dtype: str | None = None,
    layout: str = "",
) -> Dump:
    """Opens a dump of any kind, or all those under a folder. The keywords are the flags of `tileprobe dump show`.

    A path that holds no dump raises a `ValueError`. A damaged file in a folder is listed in `skipped`.
    """
    on_core = None if core is None else str(core)
    return Dump(_core.dumps.Listing(path, match, role, on_core, desc, dtype, layout, measures=False), layout)
