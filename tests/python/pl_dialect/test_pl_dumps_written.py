"""The dumps of the passes and of the tasks' arguments, and `validate_ir`."""

import json
import re

import numpy as np
import pytest
import torch
from pl_dump_samples import NORM, write

from tileprobe import _core, passes
from tileprobe.pl import language as pl
from tileprobe.pl.errors import ParserError
from tileprobe.pl.runtime import ir
from tileprobe.pl.runtime.debug import validate_pass_ir_codegen_results
from tileprobe.pl.runtime.lowering import PassError, WrongPass
from tileprobe.pl.runtime.options import RunConfig

ROWS = pl.dynamic("ROWS")


@pl.program
class Deep:
    """It has work for every pass."""

    @pl.function(type=pl.FunctionType.Orchestration)
    def main(self, a: pl.Tensor[[64, 600], pl.FP32], out: pl.Out[pl.Tensor[[64, 64], pl.INT8]]):
        for row in pl.range(1):
            with pl.at(level=pl.Level.CORE_GROUP):
                part = pl.slice(a, [64, 600], [row, 0])
                gram = pl.matmul(part, part, b_trans=True, out_dtype=pl.FP32)
                pl.exp(gram)
                out[:, :] = pl.cast(pl.add(gram, 1.0), pl.INT8, mode="rint")
        return out


def deep_case():
    a = torch.randint(-1, 2, (64, 600), generator=torch.Generator().manual_seed(0)).float() / 2
    return {"a": a, "out": torch.zeros(64, 64, dtype=torch.int8)}, {"out": (a @ a.T + 1).round().to(torch.int8)}


def bisected(folder):
    return json.loads(_core.driver.bisect_folder(folder, []).to_json())


def test_every_pass_changes_the_graph_and_none_its_meaning(tmp_path, capsys):
    compiled = ir.compile(Deep, tmp_path, verification_level=ir.VerificationLevel.ROUNDTRIP)
    dumps = sorted((tmp_path / "passes_dump").glob("*.ir"))
    names = [f"{n:02}_after_{name}" for n, name in enumerate(passes.names("pl"), 1)]
    assert [dump.stem for dump in dumps] == ["00_frontend", *names]
    assert len({dump.read_text() for dump in dumps}) == len(dumps)
    report = bisected(tmp_path)
    assert (report["verdict"], len(report["stages"])) == ("pass", len(dumps))
    assert any("generated" in sentence for sentence in report["assumptions"])

    tensors, expected = deep_case()
    compiled.validate_ir(tensors, expected, rtol=0, atol=0)
    assert capsys.readouterr().out.count("'out', max_abs_diff: 0.000000e+00, pass: True") == len(dumps)
    assert not tensors["out"].any()
    assert not any("generated" in sentence for sentence in bisected(tmp_path)["assumptions"])


def test_only_an_explicit_dump_shows_memory_spaces(tmp_path):
    for level, shows in ((ir.PassDumpLevel.EXPLICIT, True), (ir.PassDumpLevel.CONCISE, False)):
        ir.compile(Deep, tmp_path, dump_passes=level)
        assert (" in l0a" in (tmp_path / "passes_dump/03_after_AutoTileMatmulL0.ir").read_text()) == shows
    compiled = ir.compile(Deep, tmp_path / "none", dump_passes=ir.PassDumpLevel.NONE)
    with pytest.raises(FileNotFoundError, match="dump_passes=True"):
        compiled.validate_ir(*deep_case())
    assert not (tmp_path / "none").exists()


def subtract(graph):
    for node in graph.nodes("add"):
        node.operation = "sub"


def test_a_wrong_pass_is_found_by_each_way_and_its_dump_goes_with_it(tmp_path):
    tensors, expected = deep_case()
    with passes.insert(subtract, after="AutoTileMatmulL0"):
        compiled = ir.compile(Deep, tmp_path)
        with pytest.raises(AssertionError, match=r"04_after_subtract.ir: `out` is up to 2\.0.*tileprobe bisect"):
            compiled.validate_ir(tensors, expected)
        (finding,) = bisected(tmp_path / "passes_dump")["findings"]
        assert (finding["cause"], finding["evidence"]["pass"]) == ("compiler-pass", "subtract")
        assert torch.equal(compiled(tensors["a"]), expected["out"] - 2)
        with passes.options(verify=True), pytest.raises(WrongPass, match="subtract"):
            compiled(tensors["a"])
    assert torch.equal(compiled(tensors["a"]), expected["out"])
    compiled.validate_ir(tensors, expected)
    assert not list(tmp_path.glob("*/*subtract*"))


def test_a_pass_that_fails_leaves_the_dumps_before_it(tmp_path):
    with passes.insert(lambda graph: 1 / 0, after="Simplify", name="Broken"), pytest.raises(PassError, match="Broken"):
        ir.compile(Deep, tmp_path)
    assert sorted(dump.stem for dump in tmp_path.glob("*/*.ir")) == ["00_frontend", "01_after_Simplify"]
    assert bisected(tmp_path)["verdict"] == "inconclusive"


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"a": torch.zeros(64, 60)}, ValueError, r"`a` is declared with the shape \[64, 600\]"),
        ({"a": torch.zeros(64, 600, dtype=torch.int32)}, TypeError, "`a` is declared as pl.FP32"),
        ({"a": np.zeros((64, 600), np.float32)}, TypeError, "must be a torch.Tensor"),
        ({"a": None}, ValueError, "needs `a`"),
    ],
)
def test_unfit_tensors_are_named(tmp_path, change, error, message):
    ir.compile(Deep, tmp_path)
    tensors, expected = deep_case()
    tensors = {name: value for name, value in (tensors | change).items() if value is not None}
    with pytest.raises(error, match=message):
        validate_pass_ir_codegen_results(tmp_path / "passes_dump", tensors, expected)


@pytest.mark.parametrize("count", [3, len(NORM)])
def test_addresses_that_were_not_checked_are_mentioned(tmp_path, capsys, count):
    x, gain = torch.randn(16, 96), torch.randn(1, 32)
    total = (x * x).view(16, 3, 32).sum(1)
    golden = total / (total.sum(1, keepdim=True) + 0.001) * gain
    dumps = write(tmp_path, dict(list(NORM.items())[:count]))
    validate_pass_ir_codegen_results(dumps, {"x": x, "gain": gain, "out": torch.zeros(16, 32)}, {"out": golden})
    assert ("addresses were not checked" in capsys.readouterr().out) == (count > 3)


def test_nothing_passes_that_was_not_compared(tmp_path):
    compiled = ir.compile(Deep, tmp_path)
    tensors, expected = deep_case()
    with pytest.raises(ValueError, match="nothing would be compared"):
        compiled.validate_ir(tensors, {})
    with pytest.raises(AssertionError, match=r"00_frontend.*no pass has run yet"):
        compiled.validate_ir(tensors, {"out": expected["out"] + 50})
    dump = tmp_path / "passes_dump/02_after_LegalizeTileCast.ir"
    dump.write_text(dump.read_text()[:300])
    with pytest.raises(ValueError, match=r"02_after_LegalizeTileCast.ir cannot be read: .*line \d"):
        compiled.validate_ir(tensors, expected)


def test_options_of_the_wrong_kind_are_refused(monkeypatch):
    with pytest.raises(TypeError, match="PassDumpLevel"):
        ir.compile(Deep, dump_passes="explicit")
    with pytest.raises(ValueError, match="enable_dump_args"):
        RunConfig(enable_dump_args=4)
    monkeypatch.setenv("PYPTO_VERIFY_LEVEL", "thorough")
    with pytest.raises(ValueError, match="none, basic or roundtrip"):
        ir.compile(Deep)


def test_a_cast_that_the_platform_cannot_make_is_refused():
    @pl.jit
    def narrow(x: pl.Tensor, out: pl.Out[pl.Tensor]):
        with pl.at(level=pl.Level.CORE_GROUP):
            out[:, :] = pl.cast(x, pl.FP8E4M3FN)

    x, out = torch.ones(1, 32), torch.zeros(1, 32, dtype=torch.float8_e4m3fn)
    with pytest.raises(ParserError, match=r"\.py:\d+: .* no instruction that casts fp32 to fp8_e4m3"):
        narrow(x, out)
    narrow(x, out, config=RunConfig(platform="a5sim"))
    assert torch.equal(out.float(), x)


@pl.program
class Stages:
    @pl.function(type=pl.FunctionType.InCore)
    def scale(self, by: pl.FP32, x: pl.Tensor[[2, 4], pl.FP32], total: pl.InOut[pl.Tensor[[2, 4], pl.FP32]]):
        return pl.store(pl.add(pl.mul(pl.load(x, [0, 0], [2, 4]), by), pl.load(total, [0, 0], [2, 4])), [0, 0], total)

    @pl.function(type=pl.FunctionType.Orchestration)
    def main(self, x: pl.Tensor[[ROWS, 8], pl.FP32], out: pl.Out[pl.Tensor[[2, 4], pl.FP16]]):
        with pl.at(level=pl.Level.CORE_GROUP, name_hint="start"):
            total = pl.full([2, 4], dtype=pl.FP32, value=1.0)
        pl.dump_tag(total)
        total = self.scale(0.5, x[2:4, 4:8], total)
        for shift in pl.range(7, 8):
            with pl.at(level=pl.Level.CORE_GROUP, dumps=[out]):
                out[:, :] = pl.cast(pl.add(total, pl.cast(shift, pl.FP32)), pl.FP16)
        return out


def dumped(tmp_path, level):
    x, out = torch.arange(32.0).view(4, 8), torch.zeros(2, 4, dtype=torch.float16)
    ir.compile(Stages, tmp_path, dump_passes=False)(x, out, config=RunConfig(enable_dump_args=level))
    assert torch.equal(out, (x[2:, 4:] / 2 + 8).half())
    manifest = json.loads((tmp_path / "dfx_outputs/args_dump/args_dump.json").read_text())
    payloads = (tmp_path / "dfx_outputs/args_dump/args.bin").read_bytes()
    assert len(payloads) == sum(entry["bin_size"] for entry in manifest["args"])

    def value(entry):
        if entry["kind"] == "scalar":
            return entry["value"]
        data = payloads[entry["bin_offset"] :][: entry["bin_size"]]
        return np.frombuffer(data, entry["dtype"].lower()).tolist()

    return manifest, [
        (int(each["task_id"], 16), each["arg_index"], each["role"], each["stage"][0], value(each))
        for each in manifest["args"]
    ]


WINDOW = [20, 21, 22, 23, 28, 29, 30, 31]
TOTAL = [each / 2 + 1 for each in WINDOW]
EVERYTHING = [
    (0, 0, "output", "a", [1] * 8),
    (1, 0, "input", "b", WINDOW),
    (1, 1, "inout", "b", [1] * 8),
    (1, 2, "input", "b", 0.5),
    (1, 1, "inout", "a", TOTAL),
    (2, 0, "input", "b", TOTAL),
    (2, 2, "input", "b", 7),
    (2, 1, "output", "a", [each + 7 for each in TOTAL]),
]
MARKED = [EVERYTHING[place] for place in (2, 4, 7)]  # `total` loses its mark when it is bound anew.


def test_level_2_has_every_argument_in_the_runtimes_form(tmp_path):
    manifest, entries = dumped(tmp_path, 2)
    assert entries == EVERYTHING
    assert list(manifest) == [
        *("run_dir", "bin_format", "dump_args_level", "total_args", "before_dispatch", "after_completion"),
        *("input_args", "output_args", "inout_args", "truncated_args", "dropped_records", "dropped_overwrite"),
        *("bin_file", "args"),
    ]
    assert list(manifest.values())[2:9] == [2, 8, 5, 3, 4, 2, 2]
    assert list(manifest["args"][1].items()) == [
        *{"task_id": "0x0000000000000001", "func_id": [1], "arg_index": 0, "role": "input"}.items(),
        *{"stage": "before_dispatch", "kind": "tensor", "dtype": "FLOAT32", "is_contiguous": False}.items(),
        *{"shape": [2, 4], "strides": [8, 1], "start_offset": 20, "numel": 8, "bin_offset": 32}.items(),
        *{"bin_size": 32, "truncated": False, "overwritten": False}.items(),
    ]
    names = re.findall(r'"name": "(\w+)"', (tmp_path / "kernel_config.py").read_text())
    assert names == ["start", "scale", "main_incore_2"]


def test_levels_1_and_3_follow_the_marks(tmp_path):
    assert dumped(tmp_path, 1)[1] == MARKED
    assert dumped(tmp_path, 3)[1] == [
        each if each in MARKED or not isinstance(each[4], list) else (*each[:4], []) for each in EVERYTHING
    ]


def test_a_launch_without_records_leaves_no_earlier_dump(tmp_path):
    dumped(tmp_path, 2)
    ir.compile(Deep, tmp_path)(deep_case()[0]["a"], config=RunConfig(enable_dump_args=1))
    assert not list((tmp_path / "dfx_outputs/args_dump").iterdir())


def test_a_jit_function_dumps_when_a_later_call_asks(tmp_path):
    @pl.jit
    def double(x: pl.Tensor, out: pl.Out[pl.Tensor]):
        with pl.at(level=pl.Level.CORE_GROUP):
            out[:, :] = x * 2.0

    x, out = torch.ones(2, 8), torch.zeros(2, 8)
    double(x, out)
    double(x, out, config=RunConfig(dump_passes=True, save_kernels_dir=str(tmp_path)))
    assert bisected(tmp_path)["verdict"] == "pass"
