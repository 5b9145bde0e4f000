"""Each `# @cause` marks a mistake that MENDED removes. The other tests are right as they are."""

import os

import pypto
import pypto.language as pl
import torch
from pypto.runtime import RunConfig, TensorSpec, compile_program, run
from pypto.runtime.device_runner import compile_and_assemble
from pypto.runtime.golden_writer import _materialize_tensors, _save_data_files, generate_golden_source
from pypto.runtime.runner import _execute_on_device

MENDED = bool(os.environ.get("MENDED"))
CORE = pl.Level.CORE_GROUP
ADD = pl.AtomicType.Add
Rows = pl.Tensor[[4, 16], pl.FP32]


def launch(kernel):
    x, out = torch.arange(64.0).reshape(4, 16), torch.zeros(4, 16)
    if isinstance(kernel, pypto.ir.Program):
        run(kernel, x, out, config=RunConfig())
    else:
        kernel(x, out)
    return x, out


def test_blocks_overlap():
    @pl.jit
    def kernel(x: pl.Tensor, out: pl.Out[pl.Tensor]):
        for b in pl.spmd(4):
            pl.store(pl.load(x, [b, 0], [1, 16]), [b if MENDED else b // 2, 0], out)  # @core-overlap

    launch(kernel)


def test_parallel_iterations_add_without_atomics():
    @pl.jit
    def kernel(x: pl.Tensor, out: pl.InOut[pl.Tensor]):
        for i in pl.parallel(4):
            with pl.at(level=CORE):
                if MENDED:
                    pl.assemble(out, x[i : i + 1], [0, 0], atomic=ADD)
                else:
                    out[0:1] = out[0:1] + x[i : i + 1]  # @core-overlap

    x, out = launch(kernel)
    assert torch.equal(out[0], x.sum(0))


def test_a_block_clears_what_others_add_to():
    @pl.jit
    def kernel(x: pl.Tensor, out: pl.InOut[pl.Tensor]):
        for b in pl.spmd(4):
            if b == 0:
                out[0:1] = pl.full([1, 16], dtype=pl.FP32, value=0.0)
            if MENDED:
                pl.system.syncall(core_type="aiv_only")
            pl.assemble(out, x[b : b + 1], [0, 0], atomic=ADD)  # @core-overlap

    x, out = launch(kernel)
    assert torch.equal(out[0], x.sum(0))


def test_a_manual_scope_lacks_an_edge():
    @pl.jit
    def kernel(x: pl.Tensor, out: pl.Out[pl.Tensor]):
        scratch = pl.create_tensor([4, 16], dtype=pl.FP32)
        ids = pl.array.create(4, pl.TASK_ID)
        with pl.manual_scope():
            for i in pl.range(4):
                with pl.at(level=CORE) as producer:
                    scratch[i] = x[i] * 2.0  # @core-overlap
                ids[i] = producer
            gate = pl.system.task_dummy(deps=[ids] if MENDED else [ids[j] for j in range(4) if j != 2])
            with pl.at(level=CORE, deps=[gate]):
                out[:] = scratch + 1.0

    x, out = launch(kernel)
    assert torch.equal(out, x * 2 + 1)


def test_an_opted_out_tensor_is_ordered_only_by_another():
    @pl.jit
    def kernel(x: pl.Tensor, out: pl.Out[pl.Tensor]):
        tracked = pl.create_tensor([4, 16], dtype=pl.FP32)
        untracked = pl.create_tensor([4, 16], dtype=pl.FP32, manual_dep=True)
        with pl.at(level=CORE):
            tracked[:] = x + 0.0
            untracked[:] = x * 2.0  # @core-overlap
        with pl.at(level=CORE):
            out[:] = untracked + (tracked if MENDED else x)

    x, out = launch(kernel)
    assert torch.equal(out, x * 3)


def test_a_vector_function_writes_an_input():
    written = pl.Out[Rows] if MENDED else Rows

    @pl.program
    class Program:
        @pl.function(type=pl.FunctionType.AIV)
        def double(self, x: Rows, y: written):
            pl.store(pl.load(x, [0, 0], [4, 16]) * 2.0, [0, 0], y)  # @core-overlap

        @pl.function(type=pl.FunctionType.Orchestration)
        def main(self, x: Rows, out: pl.Out[Rows]):
            between = pl.create_tensor([4, 16], dtype=pl.FP32)
            self.double(x, between)
            self.double(between, out)

    x, out = launch(Program)
    assert torch.equal(out, x * 4)


def test_a_pop_has_no_push():
    @pl.program
    class Program:
        @pl.function(type=pl.FunctionType.AIC)
        def cube(self, x: Rows):
            for _ in pl.range(2 if MENDED else 1):
                pl.tpush_to_aiv(pl.load(x, [0, 0], [4, 16], target_memory=pl.Mem.Mat), split=0)

        @pl.function(type=pl.FunctionType.AIV)
        def vector(self, out: pl.Out[Rows]):
            for _ in pl.range(2):
                got: pl.Tile[[4, 16], pl.FP32] = pl.tpop_from_aic(split=0)  # @queue-misuse
                pl.store(got, [0, 0], out)
                pl.tfree_to_aic(got)

        @pl.function(type=pl.FunctionType.Group)
        def main(self, x: Rows, out: pl.Out[Rows]):
            self.vector(out)
            self.cube(x)

    launch(Program)


def test_a_block_misses_the_barrier():
    @pl.jit
    def kernel(x: pl.Tensor, out: pl.Out[pl.Tensor]):
        for b in pl.spmd(2):
            if MENDED or b == 0:
                pl.system.syncall()  # @queue-misuse
            out[b] = x[b]

    launch(kernel)


def test_blocks_may_write_the_same_values_and_iterations_have_their_own_scratch():
    @pl.jit
    def kernel(x: pl.Tensor, out: pl.Out[pl.Tensor]):
        for i in pl.parallel(4):
            scratch = pl.create_tensor([1, 16], dtype=pl.FP32)
            for _ in pl.spmd(2):
                scratch[:] = x[i : i + 1]
            with pl.at(level=CORE):
                out[i : i + 1] = scratch + 1.0

    x, out = launch(kernel)
    assert torch.equal(out, x + 1)


def test_the_calls_of_a_harness_are_diagnosed(tmp_path):
    @pl.program
    class Program:
        @pl.function
        def main(self, x: Rows, out: pl.Out[Rows]):
            with pl.at(level=CORE):
                out[:] = pl.mul(x, 3.0 if MENDED else 2.0)  # @formula

    specs = [
        TensorSpec("x", [4, 16], torch.float32, torch.randn),
        TensorSpec("out", [4, 16], torch.float32, None, True),
    ]
    compile_program(Program, tmp_path)
    data = _materialize_tensors(specs)
    _save_data_files({"x": data["x"]}, tmp_path / "data/in")
    _save_data_files({"out": data["x"] * 3}, tmp_path / "data/out")
    (tmp_path / "golden.py").write_text(generate_golden_source(specs, None, 1e-5, 1e-5))
    _execute_on_device(tmp_path, tmp_path / "golden.py", *compile_and_assemble(tmp_path, "a2a3")[:2], "a2a3", 0)
