"""Custom operators, from their unit tests, their aclnn callers and Python. `shelf` is a small repository of them."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from tileprobe import ascendc
from tileprobe.runner.operators import layout, settings, shell

SHELF = Path(__file__).with_name("shelf")
KERNEL, HOST = "op_kernel/scale.cpp", "op_host/scale.cpp"


@pytest.fixture(scope="module")
def scale(tmp_path_factory):
    """One path for all tests, so that each compiles only what it has changed."""
    return shutil.copytree(SHELF, tmp_path_factory.mktemp("operators") / "shelf") / "scale"


@pytest.fixture
def plant(scale):
    """Changes a file until the test ends, and gives the line."""
    originals = {}

    def change(name, old, new):
        text = originals[name] = (scale / name).read_text()
        (scale / name).write_text(text.replace(old, new))
        return text[: text.index(old)].count("\n") + 1

    yield change
    for name, text in originals.items():
        (scale / name).write_text(text)


def only(case):
    return "--", f"--gtest_filter=*{case}*"


def test_unit_tests_pass_through_their_own_tiling_and_write_nothing(cli, scale):
    before = sorted(scale.parent.rglob("*"))
    result = cli("debug", scale)
    assert (result.report["verdict"], result.report["launches"]) == ("pass", 3), result.stdout + result.stderr
    assert [each["count"] for each in result.report["comparisons"]] == [200]
    assert "Even/Parity.launches_nothing/1" in result.stdout
    assert sorted(scale.parent.rglob("*")) == before


def test_a_test_that_compares_nothing_does_not_pass(cli, scale):
    report = cli("debug", scale / "tests/ut/op_kernel/test_scale.cpp", *only("only_launches")).report
    assert report["verdict"] == "inconclusive"
    assert "compares nothing" in report["summary"]


def test_both_kinds_of_comparison_reach_the_diagnosis(cli, scale, plant):
    line = plant(KERNEL, "DataCopyPad(output[at], tile, row)", "DataCopyPad(output[at], tile[1], row)")
    report = cli("debug", scale).report
    assert (report["verdict"], report["findings"][0]["location"]["line"]) == ("bug", line)
    failed = [each for each in report["comparisons"] if each["mismatches"]]
    assert [Path(each["location"]["file"]).name for each in failed] == ["compare_data.py", "test_scale.cpp"]


def test_a_wrong_formula_is_found_although_the_script_exits_with_0(cli, scale, plant):
    line = plant(KERNEL, "Muls(", "Adds(")
    finding = cli("debug", scale, *only("by_script")).report["findings"][0]
    assert (finding["cause"], finding["location"]["line"]) == ("formula", line)


def test_a_generator_that_fails_accuses_no_kernel(cli, scale, plant):
    plant("tests/ut/op_kernel/scale_data/gen_data.py", "np.random.uniform", "np.random.misspelt")
    report = cli("debug", scale, *only("by_script")).report
    assert (report["verdict"], report["launches"]) == ("inconclusive", 0)
    assert "misspelt" in report["summary"]


def test_the_aclnn_pair_is_generated(cli, scale):
    result = cli("debug", scale / "examples/call_scale.cpp")
    assert "last: 20" in result.stdout, result.stdout + result.stderr
    assert result.report["verdict"] == "pass"


def test_sweep_finds_a_tiling_that_fails_at_other_shapes(cli, scale, plant):
    plant(HOST, "CeilDiv", "FloorDiv")
    report = cli("sweep", scale, "--vary", "x[0]=96,203", "--json", "sweep.json", *only("by_assertions")).report
    runs = {run["value"]: run["result"] for run in report["sweep"]["axes"][0]["runs"]}
    assert runs == {"96": "passes", "203": "fails"}
    assert report["verdict"] == "bug"


def test_python_calls_go_through_inference_keys_lists_and_scalars():
    blend = ascendc.operator(SHELF / "blend")
    xs = [np.arange(6, dtype=np.float32).reshape(2, 3), np.full((1, 4), 0.5, np.float32)]
    np.testing.assert_array_equal(blend(xs, 2, step=10), [2 * 5 * 10 + 200, 2 * 0.5 * 10 + 200])
    y = np.zeros(2, np.int32)
    blend([x.astype(np.int32) for x in xs], 3, np.array([7], np.int32), 2, [1], y=y)
    np.testing.assert_array_equal(y, [3 * 5 * 2 + 1 + 7, 1 + 7])

    refused = [
        ({"xs": [xs[0].astype(np.float16)], "weight": 1, "step": 1}, "no combination of types with xs DT_FLOAT16"),
        ({"xs": xs, "step": 1}, "`weight` is required"),
        ({"xs": xs, "weight": 1}, "`step` is required"),
        ({"xs": xs, "weight": 1, "step": 5}, "no valid tiling key"),
        ({"xs": xs, "wait": 1}, "takes xs, weight, bias, step, offsets, y"),
    ]
    for arguments, message in refused:
        with pytest.raises(ValueError, match=message):
            blend(**arguments)


def test_a_folder_with_nothing_to_run_is_refused(cli, tmp_path):
    result = cli("debug", shutil.copytree(SHELF / "blend", tmp_path / "alone" / "blend"))
    assert result.status == 2
    assert "ascendc.operator" in result.stderr


@pytest.mark.parametrize(
    ("line", "scripts", "others"),
    [
        ("cd . && python3 gen.py '{{1, 2}; 3}' \"a b\"", [["gen.py", "{{1, 2}; 3}", "a b"]], []),
        ("rm -f *.bin; python gen.py > /dev/null 2>&1", [["gen.py"]], ["rm -f *.bin"]),
        ("false && python3 a.py || python3 b.py", [["b.py"]], ["false"]),
        ("python3 gen.py $N", [], ["python3 gen.py $N"]),
        ("export A=1; python3 gen.py", [], ["export A=1; python3 gen.py"]),
        ("python3 gen.py | tee log", [], ["python3 gen.py | tee log"]),
        ("echo 'open", [], ["echo 'open"]),
    ],
)
def test_only_plain_scripts_are_taken_from_the_shell(line, scripts, others):
    seen = []
    shell.run(line, lambda command: seen.append(command) or int(command.text == "false"))
    assert [each.script for each in seen if each.script] == scripts
    assert [each.text for each in seen if not each.script] == others


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_settings_are_those_of_the_simulated_chip(tmp_path, mark, newline):
    text = """set(types "-DDTYPE_X=half -DWIDE")
AddOpTestCase(scale "ascend950" "-DDTYPE_X=float")
AddOpTestCase(scale "ascend910B1" "${types}")
add_kernel_sources(COMPUTE_UNITS ascend950 AUTO_SYNC true)
add_kernel_sources(COMPUTE_UNITS ascend910b AUTO_SYNC false)  # 注释
"""
    (tmp_path / "CMakeLists.txt").write_text(mark + text, encoding="utf-8", newline=newline)
    read = settings.read(layout.package_at(str(tmp_path)))
    assert (read.suites, read.auto_sync) == ({"scale": {"DTYPE_X": "half", "WIDE": "1"}}, False)
