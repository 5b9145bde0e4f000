"""The verdict, cause and line for each kernel of rounding_cases.py."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
HARMLESS = {"tolerance", "accumulation-order", "tie-break"}
OF_ROUNDING = HARMLESS | {"low-precision", "cancellation", "overflow", "round-mode", "approximate-instruction"}


def marks():
    found = {}
    for number, line in enumerate((HERE / "rounding_cases.py").read_text().splitlines(), 1):
        if match := re.match(r"def (\w+)", line):
            case = match[1]
        if match := re.search(r"# @([\w-]+)$", line):
            found[case] = match[1], number
    return found


MARKS = marks()


@pytest.fixture(scope="module")
def reports():
    done = subprocess.run([sys.executable, HERE / "diagnose_cases.py"], stdout=subprocess.PIPE, check=True, timeout=600)
    return json.loads(done.stdout)


def failing(reports, case):
    return [reports[f"{case} recorded"], *filter(None, [reports.get(f"{case} data")])]


@pytest.mark.parametrize("case", [case for case, (cause, _) in MARKS.items() if cause != "logic"])
def test_the_cause_and_its_line_are_found(reports, case):
    for report in failing(reports, case):
        assert report["verdict"] == ("acceptable" if MARKS[case][0] in HARMLESS else "bug")
        assert [(each["cause"], each["location"]["line"]) for each in report["findings"]] == [MARKS[case]]
        assert report.get("passes_as_advised", MARKS[case][0] not in ("tolerance", "accumulation-order"))


@pytest.mark.parametrize("case", [case for case, (cause, _) in MARKS.items() if cause == "logic"])
def test_a_small_fault_of_logic_is_not_put_down_to_rounding(reports, case):
    for report in failing(reports, case):
        assert report["verdict"] in ("bug", "inconclusive")
        assert not {each["cause"] for each in report["findings"]} & OF_ROUNDING


def test_the_mended_kernels_pass(reports):
    assert {report["verdict"] for name, report in reports.items() if name.endswith(" mended")} == {"pass"}


def test_only_a_remedy_that_passes_confirms(reports):
    (passing,) = reports["softplus_in_half recorded"]["findings"]
    (helping,) = reports["narrow_step_under_an_impossible_tolerance recorded"]["findings"]
    assert (passing["confirmed"], helping["confirmed"]) == (True, False)


def test_a_narrow_type_is_set_beside_that_of_the_reference(reports):
    (finding,) = reports["softplus_in_half recorded"]["findings"]
    assert "computes in fp16 where the reference computes in fp32" in finding["seen"]
    assert finding["evidence"].items() >= {"edit": "widen", "used": "fp16", "wanted": "fp32"}.items()


@pytest.mark.parametrize(
    ("case", "result"),
    [
        ("softplus_in_half", "passes"),
        ("half_arithmetic_under_an_impossible_tolerance", "fails"),
        ("one_pass_variance", "not applicable"),
    ],
)
def test_the_fp32_experiment(reports, case, result):
    assert [(each["name"], each["result"]) for each in reports[f"{case} recorded"]["experiments"]] == [("fp32", result)]


def test_a_chain_of_casts_is_cleared_or_given_its_counterexample(reports):
    (note,) = [each for each in reports["innocent_chain recorded"]["notes"] if "cleared" in each["evidence"]]
    assert note["evidence"]["chain"] == "int32 → fp32 → fp16"
    guilty = reports["chain_that_rounds_twice recorded"]
    assert not any("cleared" in each["evidence"] for each in guilty["notes"])
    evidence = guilty["findings"][0]["evidence"]
    assert round(evidence["counterexample"]) == evidence["direct"] != evidence["chained"]
