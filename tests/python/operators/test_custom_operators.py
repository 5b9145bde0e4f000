"""Custom operators, from their unit tests, their aclnn callers and Python. `shelf` is a small repository of them."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from tileprobe import ascendc
from tileprobe.runner.operators import layout, settings, shell

SHELF = Path(__file__).with_name("shelf")
KERNEL, HOST = "op_kernel/scale.cpp", "op_host/scale.cpp"
NO_SEARCH = {"TILEPROBE_NO_TRIAL_EDITS": 1}


@pytest.fixture(scope="module")
def scale(tmp_path_factory):
    """One path for all tests, so that each compiles only what it has changed."""
    return shutil.copytree(SHELF, tmp_path_factory.mktemp("operators") / "shelf") / "scale"


@pytest.fixture
def plant(scale):
    """Changes a file until the test ends, and gives the line."""
    originals = {}

    def change(name, old, new):
        text = (scale / name).read_text()
        originals.setdefault(name, text)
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
    report = cli("debug", scale, env=NO_SEARCH).report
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


@pytest.mark.parametrize("case", ["mask_is_low", "output_stays_as_it_was"])
def test_what_the_vendors_cpu_mode_allows_is_no_fault(cli, case):
    """An unset member of the tiling, a workspace without the system's part, and a buffer that reaches the top of UB."""
    report = cli("debug", SHELF / "rectify", *only(case)).report
    assert (report["verdict"], report["launches"]) == ("pass", 1), report["summary"]
    assert any("leaves unset in `tiling`" in each for each in report["assumptions"])


def test_data_in_the_scratch_space_of_select_is_a_fault(cli):
    report = cli("debug", SHELF / "rectify", *only("at_the_top"), env=NO_SEARCH).report
    assert [each["cause"] for each in report["findings"]] == ["buffer-capacity"]


def test_the_tiling_of_another_chip_is_missed_only_when_it_is_called(cli, scale, plant):
    (scale / "op_host/scale_arch35.h").write_text('#include "atvoss/elewise/elewise_tiling.h"\nint tile_950();\n')
    plant(HOST, "namespace optiling {", '#include "scale_arch35.h"\nnamespace optiling {')
    line = plant(HOST, "  ScaleTiling tiling;", "  if (factor < 1) return tile_950();\n  ScaleTiling tiling;")
    assert cli("debug", scale, *only("by_assertions")).report["verdict"] == "pass"
    report = cli("debug", scale / "examples/call_scale.cpp").report
    assert (report["verdict"], report["obstacles"][0]["location"]["line"]) == ("inconclusive", line)
    assert "tile_950() is called" in report["obstacles"][0]["message"]


def test_a_wrong_tiling_is_traced_to_its_line_in_op_host(cli, scale, plant):
    line = plant(HOST, "Ops::Base::CeilDiv(total, cores)", "total / cores - 1")
    location = cli("debug", scale, *only("by_assertions")).report["findings"][0]["location"]
    assert (location["file"].endswith(HOST), location["line"]) == (True, line)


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
