"""The examples of the pl dialect, and the rule for padding, through the command."""

import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[3] / "examples/pl"
MAXIMUM = (EXAMPLES / "padded_maximum.py").read_text()
# Without PyTorch, whose import takes seconds.
QUICK_MAXIMUM = """
import numpy as np
from pl_op_bench import pl, run, scratch, whole

x = np.random.default_rng(0).uniform({low}, {low} + 1, (4, 32)).astype(np.float32)
found = run(lambda x: pl.row_max(whole(x, [4, 20]), scratch(x)), x)
np.testing.assert_allclose(found, x[:, :20].max(1, keepdims=True), atol={atol})
"""
TWO_ROUNDINGS = """
import numpy as np
from pl_op_bench import DataType, pl, run, whole

x = np.random.default_rng(0).uniform(-120, 120, (16, 64)).astype(np.float32)
found = run(lambda x: pl.cast(whole(x), DataType.INT8, mode="rint"), x)
np.testing.assert_array_equal(found, np.rint(x).astype(np.int8))
"""
BENCH = {"PYTHONPATH": Path(__file__).parent}


@pytest.fixture
def debug(cli, tmp_path):
    """Gives the report, and the line of its first finding."""

    def run(source, *flags):
        (tmp_path / "test.py").write_text(source)
        report = cli("debug", "test.py", *flags, env=BENCH).report
        lines = [source.splitlines()[finding["location"]["line"] - 1] for finding in report["findings"]]
        return report, "".join(lines[:1])

    return run


def patched(folder, finding):
    subprocess.run(["patch", "-s", "test.py"], input=finding["patch"], text=True, cwd=folder, check=True)
    return (folder / "test.py").read_text()


def test_an_exact_cast_chain_is_not_blamed(debug, tmp_path):
    report, line = debug((EXAMPLES / "cast_chain.py").read_text(), "--no-experiments")
    (finding,) = report["findings"]
    assert (finding["cause"], "pl.load(gain" in line) == ("wrong-offset", True)
    assert [note["evidence"]["chain"] for note in report["notes"] if "cleared" in note["evidence"]] == [
        "int32 → fp32 → fp16"
    ]
    assert "pl.load(gain, [row, 0]" in patched(tmp_path, finding)


def test_split_k_is_acceptable_and_offers_both_choices(debug, tmp_path):
    report, line = debug((EXAMPLES / "split_k.py").read_text(), "--no-experiments")
    (finding,) = report["findings"]
    assert (report["verdict"], finding["cause"], "atomic=" in line) == ("acceptable", "accumulation-order", True)
    assert "one core" in finding["fix"]
    assert "rtol=" in finding["fix"]
    evidence = finding["evidence"]
    assert evidence["terms"] == 16
    assert 0 < evidence["share_of_bound"] < 1
    assert 0 < evidence["spread"] < evidence["atol"] < 1e-2
    assert "torch.allclose" in patched(tmp_path, finding)


def test_padding_is_a_hazard_although_the_test_passes(debug, tmp_path):
    report, line = debug(MAXIMUM, "--no-experiments")
    (finding,) = report["findings"]
    assert (report["verdict"], finding["cause"], "pl.row_max" in line) == ("bug", "padding", True)
    assert "does not promise" in finding["message"]
    assert "pl.fillpad(levels, pad_value=pl.PadValue.min)" in patched(tmp_path, finding)


@pytest.mark.parametrize(("reading", "causes"), [("skip", []), ("read", ["padding"])])
def test_the_flag_fixes_one_reading_for_both_commands(debug, cli, reading, causes):
    report, _ = debug(QUICK_MAXIMUM.format(low=-3, atol=0), "--padding", reading)
    assert [finding["cause"] for finding in report["findings"]] == causes
    assert "promise" not in report["summary"]
    assert cli("run", "test.py", "--padding", reading, env=BENCH).status == len(causes)


@pytest.mark.parametrize(("low", "atol", "verdict"), [(-3, 0, "bug"), (3, 0, "pass"), (-3, 10, "pass")])
def test_padding_is_reported_only_if_it_would_fail_the_test(debug, low, atol, verdict):
    report, _ = debug(QUICK_MAXIMUM.format(low=low, atol=atol))
    assert (report["verdict"], report["notes"]) == (verdict, [])


def test_only_the_reduction_that_fails_is_named_and_its_rows_stay_cut(debug, tmp_path):
    source = MAXIMUM.replace("[FRAMES, WIDTH]", "[2 * FRAMES, WIDTH]").replace(
        "pl.store(pl.row_max(levels, scratch),",
        "slight = pl.row_sum(pl.add(pl.mul(levels, 0.0), 1e-4), scratch)\n"
        "        pl.store(pl.add(pl.row_max(levels, scratch), slight),",
    )
    report, line = debug(source.replace("keepdim=True)", "keepdim=True), rtol=0, atol=0.01"), "--no-experiments")
    (finding,) = report["findings"]
    assert "pl.row_max" in line
    assert "set_validshape(pl.fillpad(levels, pad_value=pl.PadValue.min), FRAMES, WIDTH)" in patched(tmp_path, finding)


def test_a_wrong_pass_is_named_and_the_kernel_is_not_accused(debug):
    report, line = debug((EXAMPLES / "wrong_pass.py").read_text())
    (finding,) = report["findings"]
    assert (finding["cause"], finding["evidence"]["pass"], "pl.relu(gates)" in line) == (
        "compiler-pass",
        "MergeLoads",
        True,
    )


def test_a_chain_of_casts_that_rounds_twice_is_accused(debug):
    report, line = debug(TWO_ROUNDINGS)
    (finding,) = report["findings"]
    assert (finding["cause"], finding["evidence"]["chain"], "pl.cast" in line) == (
        "round-mode",
        "fp32 → fp16 → int8",
        True,
    )
    assert finding["evidence"]["chained"] != finding["evidence"]["direct"]
