"""Turns a table of high-level calls into one source, with a kernel for each."""

from collections.abc import Callable
from dataclasses import dataclass

import ml_dtypes
import numpy as np

f16, f32, bf16 = map(np.dtype, (np.float16, np.float32, ml_dtypes.bfloat16))
i8, u8, i16, i32, u32, u64 = map(np.dtype, ("i1", "u1", "i2", "i4", "u4", "u8"))
UNTOUCHED = 7  # What a destination holds before the call.
RNG = np.random.default_rng(9)

PRELUDE = """
#include "kernel_operator.h"
#include "tiling/tiling_api.h"
using namespace AscendC;

// With no address, it holds whatever UB held.
template <typename T>
struct Operand : LocalTensor<T> {
  Operand(GM_ADDR address, uint32_t count) : copy{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0} {
    TBuf<TPosition::VECCALC> buffer;
    GetTPipePtr()->InitBuffer(buffer, copy.blockLen);
    LocalTensor<T>::operator=(buffer.Get<T>(count));
    gm.SetGlobalBuffer(reinterpret_cast<T*>(address));
    if (address == nullptr) return;
    DataCopyPad(*this, gm, copy, DataCopyPadExtParams<T>{});
    PipeBarrier<PIPE_ALL>();
  }
  ~Operand() {
    PipeBarrier<PIPE_ALL>();
    if (gm.GetPhyAddr() != nullptr) DataCopyPad(gm, *this, copy);
  }
  DataCopyExtParams copy;
  GlobalTensor<T> gm;
};

LocalTensor<uint8_t> scratch(uint32_t bytes) {
  TBuf<TPosition::VECCALC> buffer;
  GetTPipePtr()->InitBuffer(buffer, bytes);
  return buffer.Get<uint8_t>();
}
ge::Shape of(std::vector<int64_t> sizes) { return ge::Shape(sizes); }
"""


@dataclass
class Case:
    """`statement` has a tensor for each key of `inputs` and of `outputs`, and `tmp`.

    `meaning` takes the inputs, floats as float64, and gives what each output should hold. `host` is a tiling struct
    and the host code that fills it, as `tiling`.
    """

    name: str
    statement: str
    inputs: dict
    outputs: dict
    meaning: Callable
    host: tuple[str, str] | None = None
    wide_error: float = 1e-12  # Of the tape in fp64.
    error: float = 4  # In units of the type's epsilon, at the size of the largest result.

    def expected(self):
        wide = {name: x.astype(np.float64) if is_float(x.dtype) else x for name, x in self.inputs.items()}
        results = self.meaning(**wide)
        return dict(zip(self.outputs, results if isinstance(results, tuple) else [results], strict=True))

    def tensors(self):
        blank = {name: np.full(np.size(x), UNTOUCHED, self.outputs[name]) for name, x in self.expected().items()}
        return blank | {name: x.ravel().copy() for name, x in self.inputs.items()}

    def maps_x(self):
        """Whether elements of `x` reach another tensor, and not only a count in a register."""
        return "x" in self.inputs and "x" not in self.outputs and "SetValue" not in self.statement

    def lines_in(self, text):
        """Those of the statement."""
        first = text.count("\n", 0, text.index(self.statement, text.index(f"void {self.name}("))) + 1
        return range(first, first + self.statement.count("\n") + 1)

    def source(self):
        tensors = self.tensors()
        parameters = ", ".join(f"GM_ADDR gm_{name}" for name in tensors)
        operands = "".join(f"  Operand<{c_name(x.dtype)}> {n}(gm_{n}, {x.size});\n" for n, x in tensors.items())
        host = tiling = ""
        if self.host:
            struct, code = self.host
            host = f"const auto tiling_{self.name} = [] {{ optiling::{struct} tiling; {code}; return tiling; }}();\n"
            tiling = f"  {struct} tiling = tiling_{self.name};\n"
        return (
            f"{host}__global__ __aicore__ void {self.name}({parameters}) {{\n  TPipe pipe;\n{tiling}{operands}"
            f"  auto tmp = scratch(4096);\n  {self.statement};\n}}\n"
        )


def is_float(dtype):
    return dtype in (f16, f32, bf16)


def c_name(dtype):
    return {f16: "half", f32: "float", bf16: "bfloat16_t", np.dtype(bool): "bool"}.get(dtype) or f"{dtype.name}_t"


def padded(rows, width, value=UNTOUCHED):
    return np.pad(rows, [(0, 0)] * (rows.ndim - 1) + [(0, width - rows.shape[-1])], constant_values=value)


def real(*shape, low=-4, high=4, dtype=f32):
    return RNG.uniform(low, high, shape).astype(dtype)


def whole(*shape, low=-100, high=100, dtype=i32):
    return RNG.integers(low, high, shape, endpoint=True).astype(dtype)


def nz(matrices):
    """[..., rows, columns] as [..., columns / 16, rows, 16], with both padded by zeros."""
    pads = [(0, 0)] * (matrices.ndim - 2) + [(0, -size % 16) for size in matrices.shape[-2:]]
    full = np.pad(matrices, pads)
    return full.reshape(*full.shape[:-1], -1, 16).swapaxes(-2, -3)
