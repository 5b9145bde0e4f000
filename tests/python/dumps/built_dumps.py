"""Dump files built byte by byte from the formats' descriptions. None came from a device."""

import json
import struct

import ml_dtypes
import numpy as np

from tileprobe import cli

OPERATOR_TYPES = {
    "float32": 1,
    "float16": 2,
    "int8": 3,
    "int32": 7,
    "int64": 8,
    "bool": 11,
    "complex64": 16,
    "bfloat16": 27,
    "float8_e4m3fn": 35,
}
LAYOUTS = {"NCHW": 0, "NHWC": 1, "ND": 2, "NC1HWC0": 3, "FRACTAL_Z": 4, "FRACTAL_NZ": 29}
PYPTO_TYPES = {
    "int32": (3, "int32_t", "INT32"),
    "int64": (4, "int64_t", "INT64"),
    "float16": (6, "half", "FP16"),
    "float32": (7, "float", "FP32"),
}
BF16 = ml_dtypes.bfloat16


def sample(shape, dtype="float32", seed=0):
    return (np.random.default_rng(seed).normal(size=shape) * 4).astype(dtype)


def tileprobe(capfd, *words):
    """The command's status, and its JSON or else its complaint."""
    capfd.readouterr()
    status = cli.main([*map(str, words), "--json", "-"])
    out, complaint = capfd.readouterr()
    return status, json.loads(out) if out else complaint


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value) if value else b""
    return varint(number << 3 | 2) + varint(len(value)) + value


def operand(array, layout="ND", original=None, excess=b""):
    return {"array": array, "layout": layout, "original": original, "bytes": array.tobytes() + excess}


def operator_dump(name, inputs, outputs, time=0, spaces=(), buffers=()):
    def message(each, size_field):
        shape = field(3, field(1, b"".join(map(varint, each["array"].shape))))
        original = field(size_field + 1, b"".join(field(1, extent) for extent in each["original"] or ()))  # Unpacked.
        kind = field(1, OPERATOR_TYPES[each["array"].dtype.name]) + field(2, LAYOUTS[each["layout"]])
        return kind + shape + field(size_field, len(each["bytes"])) + (original if each["original"] else b"")

    inputs, outputs = (
        [each if isinstance(each, dict) else operand(each) for each in side] for side in (inputs, outputs)
    )
    header = field(1, b"2.0") + field(2, time)
    header += b"".join(field(3, message(each, 6)) for each in outputs) + b"".join(
        field(4, message(each, 5)) for each in inputs
    )
    header += b"".join(field(5, field(3, len(buffer))) for buffer in buffers) + field(6, name.encode())
    header += b"".join(field(8, field(3, len(space))) for space in spaces)
    payloads = [each["bytes"] for each in inputs + outputs]
    return struct.pack("<Q", len(header)) + header + b"".join([*payloads, *buffers, *spaces])


def write_tdump(
    folder,
    box,
    role="output0",
    *,
    task=1,
    call=10,
    raw=7,
    offsets=None,
    whole=None,
    loops=(),
    time=None,
    address=4096,
    header=816,
    kind=None,
):
    code, c_type = kind or PYPTO_TYPES[box.dtype.name][:2]
    time = task * 10 + role.startswith("o") if time is None else time
    room = 6 if header >= 808 else 5
    start = struct.pack("<BBHII", 1, 0, 816, 0, 0) if header == 816 else struct.pack("<I", header)
    start += struct.pack("<3I4i2q3Q", 2, task, call, task % 4, code, raw, box.ndim, 0, 0, 11, 22, time)
    for axes in (box.shape, offsets or [0] * box.ndim, whole or box.shape):
        start += struct.pack(f"<{room}Q", *axes, *[99] * (room - box.ndim))
    start += struct.pack("<Q", address)
    if header > 200:
        start += struct.pack("<Q", len(loops)) + b"".join(
            struct.pack("<64s2i", name.encode(), 0, value) for name, value in loops
        )
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{task}_3_{call}_11_22_{raw}_{time}_{c_type}_{role}.tdump"
    path.write_bytes(start.ljust(header, b"\0") + box.tobytes())
    return path
