"""The ways in which a harness launches a compiled program by itself."""

import ctypes

import pytest
import torch

from tileprobe._unsupported import UnsupportedError
from tileprobe.pl import language as pl
from tileprobe.pl.runtime import harness
from tileprobe.pl.runtime.dispatch import Worker
from tileprobe.pl.runtime.options import RunConfig


@pl.jit
def scale(x: pl.Tensor, by: pl.Scalar[pl.FP32], out: pl.Out[pl.Tensor]):
    with pl.at(level=pl.Level.CORE_GROUP):
        out[:] = x * by


@pytest.fixture
def x():
    return torch.arange(16.0).reshape(2, 8)


@pytest.fixture
def compiled(x, tmp_path, monkeypatch):
    monkeypatch.setenv("PYPTO_PROG_BUILD_DIR", str(tmp_path))
    return scale.compile(x, 3.0, x)


def test_a_worker_fills_the_output_that_was_allocated_for_it(compiled, x):
    worker = Worker(level=2, device_id=0, platform=compiled.platform, runtime=compiled.runtime_name)
    arguments, values, returns = compiled.build_orch_args(x, worker=worker)
    cid = worker.register(compiled.chip_callable)
    with pytest.raises(RuntimeError, match="init"):
        worker.run(cid, arguments)
    worker.init()
    worker.run(cid, arguments, compiled.build_call_config(aicpu_thread_num=3))
    assert returns
    assert torch.equal(values[compiled.output_indices[0]], x * 3)
    with pytest.raises(TypeError, match="with this worker"):
        worker.run(cid, compiled.build_orch_args(x, worker=Worker())[0])
    worker.unregister(cid)
    with pytest.raises(ValueError, match="no program is registered"):
        worker.run(cid, arguments)
    with pytest.raises(ValueError, match="compiled for a2a3sim"):
        Worker(platform="a5").register(compiled)


def test_a_folder_runs_the_program_that_was_compiled_into_it(compiled, x, tmp_path):
    out = torch.zeros(2, 8)
    harness.execute_compiled(compiled.output_dir, [x, ctypes.c_float(3), out], platform="a2a3", device_id=0)
    assert torch.equal(out, x * 3)
    with pytest.raises(UnsupportedError, match="has compiled no program"):
        harness.execute_compiled(tmp_path / "other", [], platform="a2a3")


def test_packed_fp4_holds_its_first_value_in_the_low_bits():
    @pl.jit
    def widen(x: pl.Tensor, out: pl.Out[pl.Tensor]):
        with pl.at(level=pl.Level.CORE_GROUP):
            out[:] = pl.cast(x, pl.BF16)

    packed = torch.tensor([[0x10, 0x32, 0x54, 0x76, 0x98, 0xBA, 0xDC, 0xFE]], dtype=torch.uint8)
    out = torch.zeros(1, 16, dtype=torch.bfloat16)
    widen(packed.view(torch.float4_e2m1fn_x2), out, config=RunConfig(platform="a5sim"))
    magnitudes = [0, 0.5, 1, 1.5, 2, 3, 4, 6]
    assert out[0].tolist() == magnitudes + [-each for each in magnitudes]


def test_a_comprehension_keeps_its_names_to_itself(x):
    @pl.jit
    def pick(x: pl.Tensor, out: pl.Out[pl.Tensor]):
        for i in pl.range(2):
            with pl.at(level=pl.Level.CORE_GROUP):
                rows = [x[i] * j for i in range(2) for j in (1.0, 2.0, 5.0) if j > 1]
                out[i] = rows[1] + rows[2]

    out = torch.zeros(2, 8)
    pick(x, out)
    assert torch.equal(out, (x[0] * 5 + x[1] * 2).expand(2, 8))


def test_a_harness_finds_the_modules_that_it_imports(cli, tmp_path):
    (tmp_path / "test.py").write_text(
        "from pypto.ir.distributed_compiled_program import DistributedCompiledProgram, DistributedConfig\n"
        "from pypto.runtime import execute_compiled\n"
        "from pypto.runtime.log_config import configure_log\n"
        "from simpler.worker import Worker\n"
        "configure_log('error')\n"
        "print(isinstance(Worker(), DistributedCompiledProgram))\n"
        "DistributedConfig()\n"
    )
    result = cli("run", "test.py")
    assert result.stdout == "False\n"
    assert "test.py:7: tileprobe does not support" in result.stderr


@pytest.mark.parametrize("shared_from", [0, 1 << 30])
def test_the_harness_launches_on_the_inputs_as_they_were_before_the_golden(
    compiled, x, tmp_path, monkeypatch, shared_from
):
    monkeypatch.setattr(harness, "_SHARED_FROM_BYTES", shared_from)
    specs = [harness.TensorSpec(name, [2, 8], torch.float32) for name in ("x", "out")]
    golden = tmp_path / "golden.py"
    golden.write_text(harness.generate_golden_source(specs, None, 0, 0, scalar_specs=[harness.ScalarSpec("by", 3.0)]))

    def run(factor):
        harness._save_data_files({"x": x}, tmp_path / "data/in")
        harness._save_data_files({"out": x.mul_(factor)}, tmp_path / "data/out")
        harness._execute_on_device(tmp_path, golden, compiled)

    run(3)
    with pytest.raises(AssertionError, match="`out` is up to 45 from its golden"):
        run(2)


CASE = """\
import pathlib, torch, pypto.language as pl
from pypto.runtime import TensorSpec, compile_program, device_runner, golden_writer, runner
@pl.function
def flip(x: pl.Tensor[[4, 8], pl.FP32], out: pl.Out[pl.Tensor[[4, 8], pl.FP32]]):
    with pl.at(level=pl.Level.CORE_GROUP):
        y = pl.neg(x)
        out[:] = y
folder = pathlib.Path("case")
specs = [TensorSpec("x", [4, 8], torch.float32, torch.randn), TensorSpec("out", [4, 8], torch.float32, is_output=True)]
compile_program(flip, folder)
x = golden_writer._materialize_tensors(specs)["x"]
golden_writer._save_data_files({"x": x}, folder / "data/in")
golden_writer._save_data_files({"out": x.abs()}, folder / "data/out")
(folder / "golden.py").write_text(golden_writer.generate_golden_source(specs, None, 1e-5, 1e-5))
runner._execute_on_device(folder, folder / "golden.py", device_runner.compile_and_assemble(folder, "a2a3")[0])
"""


def test_the_comparison_that_the_harness_leaves_to_us_is_diagnosed(cli, tmp_path):
    (tmp_path / "test.py").write_text(CASE)
    result = cli("debug", "test.py")
    found = [(each["cause"], each["location"]["line"]) for each in result.report["findings"]]
    assert found == [("formula", 6)], result.stdout


def test_garbage_where_the_golden_is_nan_is_no_finding(cli, tmp_path):
    case = CASE.replace("pl.neg(x)", "pl.assemble(pl.create_tensor([4, 8], pl.FP32), pl.abs(x[0:3]), [0, 0])")
    (tmp_path / "test.py").write_text(case.replace("x.abs()", "torch.cat([x[:3].abs(), x[3:] * torch.nan])"))
    result = cli("debug", "test.py")
    assert (result.report["verdict"], result.report["findings"]) == ("pass", []), result.stdout
