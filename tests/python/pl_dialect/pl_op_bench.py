"""Runs single operations of the pl dialect in this process, without the translator."""

import sys

import ml_dtypes
import numpy as np

import tileprobe.pl.ops  # noqa: F401
from tileprobe import _core
from tileprobe.pl import emit, memory
from tileprobe.pl.building import Building
from tileprobe.pl.enums import DataType
from tileprobe.pl.values import Tensor

BF16 = ml_dtypes.bfloat16
DTYPES = {
    np.dtype(np.float32): DataType.FP32,
    np.dtype(np.float16): DataType.FP16,
    np.dtype(BF16): DataType.BF16,
    np.dtype(ml_dtypes.float8_e4m3fn): DataType.FP8E4M3FN,
    np.dtype(ml_dtypes.float8_e8m0fnu): DataType.FP8E8M0,
} | {np.dtype(dtype.core): dtype for dtype in DataType if "INT" in dtype.name and dtype.bits >= 8}
_NUMPY = {dtype: key for key, dtype in DTYPES.items()}


class _Names:
    def __init__(self, prefix=""):
        self._prefix = prefix

    def __getattr__(self, name):
        if name in ("tile", "tensor"):
            return _Names(f"{name}.")

        def call(*arguments, **named):
            caller = sys._getframe(1)
            emit.current().lines = [(caller.f_code.co_filename, caller.f_lineno)]
            emit.current().call = self._prefix + name
            return emit.find(self._prefix + name, arguments)(*arguments, **named)

        return call


pl = _Names()


def whole(tensor, valid=None):
    return pl.load(tensor, [0] * tensor.rank, tensor.shape, valid)


def scratch(like):
    return pl.create_tile(like.shape, like.dtype)


def run(kernel, *arrays, is_950=False, on_device=True):
    """Gives the valid rectangle of what `kernel` returns. It gets the arrays as tensors, and may write them."""
    with Building("bench", is_950) as building:
        building.on_device = on_device

        def parameter(dtype, shape):
            return Tensor(dtype, list(shape), building.builder.parameter(dtype.core, shape, "x"), "x", is_global=True)

        result = kernel(*(parameter(DTYPES[array.dtype], array.shape) for array in arrays))
        out, valid = np.zeros(result.shape, _NUMPY[result.dtype]), np.zeros(result.rank, np.int64)
        memory.write_box(parameter(result.dtype, out.shape), result, [0] * result.rank)
        extents = parameter(DataType.INT64, valid.shape)
        for axis, extent in enumerate(emit.valid_shape(result)):
            memory.set_element(extents, [axis], extent)
        graph = building.builder.finish(building.site("bench"))
    graph = _core.padding.as_chosen(_core.passes.legalize_tile_cast(graph, "Ascend950" if is_950 else ""))
    _core.launch_graph(graph, [*arrays, out, valid], __file__, 1)
    return out[tuple(map(slice, valid))]


def sample(rng, dtype=np.float32, count=1, low=-4, high=4):
    """Arrays of one seeded shape, and a valid shape within it."""
    shape = [int(rng.integers(2, 20)), int(rng.integers(2, 70))]
    valid = [int(rng.integers(1, extent + 1)) for extent in shape]
    return *(rng.uniform(low, high, shape).astype(dtype) for _ in range(count)), valid


def cut(array, valid):
    return array[tuple(map(slice, valid))]


def assert_same(actual, expected, ulps=0):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    step = ulps and ulps * float(ml_dtypes.finfo(actual.dtype).eps)
    np.testing.assert_allclose(actual.astype(np.float64), expected.astype(np.float64), rtol=step, atol=step)
