"""A kernel that is right, and a compiler pass that is not.

The pass below stands for a fault in a compiler. It takes two loads of one tensor for the same, and forgets to compare
their offsets. `validate_ir` runs the dump of each pass and stops at that one, `tileprobe bisect build_output` names the
statement, and `tileprobe debug wrong_pass.py` does both at once.
"""

import pypto.language as pl
import torch
from pypto import ir

from tileprobe import passes

ROWS, HALF = 32, 64


@pl.program
class Gate:
    @pl.function(type=pl.FunctionType.Orchestration)
    def gate(self, x: pl.Tensor[[ROWS, 2 * HALF], pl.FP32], out: pl.Out[pl.Tensor[[ROWS, HALF], pl.FP32]]):
        scaled = pl.create_tensor([ROWS, 2 * HALF], dtype=pl.FP32)
        with pl.at(level=pl.Level.CORE_GROUP, name_hint="halve"):
            scaled = pl.store(pl.mul(pl.load(x, [0, 0], [ROWS, 2 * HALF]), 0.5), [0, 0], scaled)
        with pl.at(level=pl.Level.CORE_GROUP, name_hint="multiply"):
            values = pl.load(scaled, [0, 0], [ROWS, HALF])
            gates = pl.load(scaled, [0, HALF], [ROWS, HALF])
            out = pl.store(pl.mul(values, pl.relu(gates)), [0, 0], out)
        return out


def merge_loads(graph):
    first = {}
    for load in graph.nodes("view"):
        earlier = first.setdefault((load.operands[0], *load.attributes["shape"]), load)
        if earlier is not load:
            graph.replace_uses(load.result, earlier.result)
            load.remove()


if __name__ == "__main__":
    torch.manual_seed(0)
    x = torch.randn(ROWS, 2 * HALF)
    golden = (x[:, :HALF] / 2) * torch.relu(x[:, HALF:] / 2)
    passes.insert(merge_loads, after="LegalizeTileCast", name="MergeLoads")
    compiled = ir.compile(Gate, dump_passes=ir.PassDumpLevel.EXPLICIT)
    compiled.validate_ir({"x": x, "out": torch.zeros(ROWS, HALF)}, {"out": golden})
