"""Compiling and launching, texts and dumps, and what is refused."""

import re

import numpy
import pytest
import torch

from tileprobe import _core
from tileprobe._unsupported import UnsupportedError
from tileprobe.pl import language as pl
from tileprobe.pl.errors import CapacityError, ParserError
from tileprobe.pl.runtime import ir
from tileprobe.pl.runtime.options import RunConfig
from tileprobe.pl.runtime.worker import ChipWorker
from tileprobe.pl.translate.entry import TensorType, translate

ROWS = pl.dynamic("ROWS")


@pl.program
class Scale:
    @pl.function(type=pl.FunctionType.InCore)
    def row(self, x: pl.Tensor[[1, 8], pl.FP32], by: pl.Scalar[pl.FP32]) -> pl.Tensor[[1, 8], pl.FP32]:
        return pl.mul(x, by)

    @pl.function(type=pl.FunctionType.Orchestration)
    def main(self, x: pl.Tensor[[ROWS, 8], pl.FP32], by: pl.FP32, out: pl.Out[pl.Tensor[[ROWS, 8], pl.FP32]]):
        for i in pl.range(pl.tensor.dim(x, 0)):
            out = pl.assemble(out, self.row(x[i : i + 1, :], by), [i, 0])
        return out


@pytest.mark.parametrize("program", [Scale, ir.deserialize(ir.serialize(Scale))], ids=["decorated", "from its text"])
def test_one_compiled_program_takes_any_dynamic_extent(program):
    compiled = ir.compile(program)
    for rows, by in ((1, 2), (5, -0.5)):
        x, out = torch.randn(rows, 8), torch.zeros(rows, 8)
        compiled(x, by, out)
        assert torch.equal(out, x * by)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ((torch.ones(2, 8), 1.0, torch.ones(2, 9)), r"`out` is declared with the shape \[ROWS, 8\]"),
        ((torch.ones(2, 8).half(), 1.0, torch.ones(2, 8)), "`x` is declared as pl.FP32"),
        ((torch.ones(2, 8), 1.0), "`out` has a dynamic shape"),
        ((torch.ones(2, 8),), "expects 3 arguments"),
        ((1.0, 1.0, torch.ones(2, 8)), "`x` must be a torch.Tensor"),
    ],
)
def test_a_wrong_argument_is_named(arguments, complaint):
    with pytest.raises((TypeError, ValueError), match=complaint):
        ir.compile(Scale)(*arguments)


def test_a_worker_keeps_tensors_between_launches():
    with ChipWorker() as worker:
        scale, out = worker.register(ir.compile(Scale)), torch.zeros(2, 8)
        kept = worker.alloc_tensor((2, 8), torch.float32)
        scale(torch.ones(2, 8), 3.0, kept)
        scale(kept, 2.0, out)
        assert out.unique().tolist() == [6]
        with pytest.raises(ValueError, match="do not lie in memory"):
            worker.copy_from(out.data_ptr(), kept.data_ptr + 4, kept.nbytes)


def test_what_fits_the_950_may_not_fit_the_910b():
    @pl.jit
    def kernel(x: pl.Tensor, out: pl.Out[pl.Tensor]):
        with pl.at(level=pl.Level.CORE_GROUP):
            upper = pl.load(x, [0, 0], [100, 256])
            lower = pl.load(x, [100, 0], [100, 256])
            pl.store(pl.exp(upper + lower), [0, 0], out)

    x, out = torch.zeros(200, 256), torch.zeros(100, 256)
    kernel(x, out, config=RunConfig(platform="a5sim"))
    assert out.unique().tolist() == [1]
    with pytest.raises(CapacityError, match=r"Vec buffer usage \(204800 bytes\) exceeds the 188416.*upper.*lower"):
        kernel(x, out)


def compiled_from(*lines):
    header = "@pl.function\ndef f(x: pl.Tensor[[4, 8], pl.FP32], out: pl.Out[pl.Tensor[[4, 8], pl.FP32]]):\n"
    body = "    with pl.at(level=pl.Level.CORE_GROUP):\n" + "".join(f"        {line}\n" for line in lines)
    return ir.compile(pl.parse(header + body + "    return out\n", "given.py"))


@pytest.mark.parametrize(
    ("lines", "complaint"),
    [
        (["out[:] = y"], "4: `y` is not defined"),
        (["pass", "del x"], "5: a kernel cannot hold this statement"),
        (["t = pl.load(x, [0, 0])"], "4: pl.load: missing a required argument"),
        (["out[:] = x[0:2]"], "4: the subscript selects a box of"),
        (["out = x + 1.0"], "4: this rebinds the name of the output `out`"),
        (
            ["t = x[0]", "for i in pl.range(3):", "    out[i] = t", "    t = x[0:2]"],
            r"5: `t` is a tensor of FP32 \[8\]",
        ),
        (["for i in [1, 2]:", "    pass"], "4: a loop must be over"),
        (["n = [i for i in range(x[0, 0])]"], "4: the bounds of `range` must be constants"),
        (["n = [i for i in x]"], "4: a comprehension must be over"),
        (["n = [i for i in range(100) for j in range(100)]"], "4: a comprehension may take at most"),
        (["n = [i for i in range(10 ** 30)]"], "4: a comprehension may take at most"),
        (["pl.static_assert(2 > 3, 'order')"], "4: static_assert failed: order"),
        (["f(x, out)"], "cannot call itself"),
        (["n = 10 ** 10 ** 10"], "4: this constant is too large"),
        (["n = pl.loads('other.py')"], "4: a text cannot call"),
        (["n = pl.FP32.__class__"], "4: a text cannot reach"),
        (["n = open('other.py')"], "4: `open` is not defined"),
    ],
)
def test_a_refusal_gives_the_line_and_the_cause(lines, complaint):
    with pytest.raises(ParserError, match=complaint) as raised:
        compiled_from(*lines)
    assert str(raised.value).startswith("given.py:")


def test_an_unknown_operation_is_unsupported():
    with pytest.raises(UnsupportedError, match=r"given.py:4: tileprobe does not support pl.tile.frobnicate"):
        compiled_from("pl.tile.frobnicate(x)")


def test_a_text_is_never_executed(tmp_path):
    with pytest.raises(ParserError, match="only imports, constants"):
        pl.parse(f"import os\nos.mkdir({str(tmp_path / 'made')!r})")
    assert not list(tmp_path.iterdir())


DUMP = """
@pl.program
class P:
    @pl.function(type=pl.FunctionType.AIV, level=pl.Level.AIV, role=pl.Role.SubWorker)
    def copy(x__ssa_v0: pl.Tensor[[4, 8], pl.FP32, pl.MemRef("mem_ddr_0", 0, 128)],
             __out: pl.Out[pl.Tensor[[4, 8], pl.FP32]]):
        p: pl.Ptr = pl.tile.alloc(pl.Mem.Vec, 512)
        q: pl.Ptr = pl.tile.alloc(pl.Mem.Vec, 512)
        b: pl.Scalar[pl.INDEX] = pl.tile.get_block_idx()
        t: pl.Tile[[1, 8], pl.FP32, pl.MemRef(q, pl.const(64, pl.INT64), 32), pl.Mem.Vec] = pl.tile.load(
            x__ssa_v0, [b, 0], [1, 8], [1, 8])
        o: pl.Tensor[[4, 8], pl.FP32] = pl.tile.store(t, [b, 0], __out)
        return __out
    @pl.function(type=pl.FunctionType.Spmd)
    def blocks(x: pl.Tensor[[4, 8], pl.FP32], out: pl.Out[pl.Tensor[[4, 8], pl.FP32]]):
        return self.copy(x, out, attrs={"arg_directions": [pl.adir.input, pl.adir.output_existing]})
    @pl.function(type=pl.FunctionType.Orchestration)
    def main(self, x: pl.Tensor[[4, 8], pl.FP32], out: pl.Out[pl.Tensor[[4, 8], pl.FP32]]):
        pl.dump_tag(x)
        with pl.scope():
            return self.blocks(x, out, attrs={"core_num": 3})
"""


@pytest.mark.parametrize(("is_absolute", "address"), [(True, 64), (False, 576)])
def test_a_dump_gives_its_addresses_to_the_graph(is_absolute, address):
    graph = translate(pl.parse(DUMP).entry(), [TensorType(pl.FP32, (4, 8))] * 2, has_absolute_addresses=is_absolute)
    assert re.search(rf"%t = view .* in ub at {address} ", graph.text())
    assert "dumps=x" in graph.text()
    x, out = torch.randn(4, 8), torch.zeros(4, 8)
    _core.launch_graph(_core.ir.Graph.from_text(graph.text()), [x, out], "", 0)
    assert torch.equal(out, torch.cat([x[:3], torch.zeros(1, 8)]))


@pytest.mark.parametrize("kernel", ["softmax", "matmul", "layernorm", "mlp"])
def test_every_stage_of_a_real_compilation_gives_the_golden(shared, kernel):
    folder = shared / "data/pl-passes" / kernel
    stages = {path.read_text(): path for path in sorted((folder / "passes_dump").glob("*.py"))}
    assert len(stages) > 10
    for path in stages.values():
        compiled = ir.compile(pl.loads(path))
        names = [name.partition("__")[0] for name in compiled.param_names]
        tensors = {name: torch.from_numpy(numpy.load(folder / f"inputs/{name}.npy")) for name in names}
        compiled(*tensors.values())
        golden = numpy.load(folder / "golden/out.npy")
        numpy.testing.assert_allclose(tensors["out"].numpy(), golden, rtol=1e-4, atol=1e-4, err_msg=path.name)
