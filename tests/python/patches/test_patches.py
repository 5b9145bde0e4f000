"""Plants a fault in a sound kernel, applies the patch that `debug` gives with `patch`, and runs the test again."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent
HANDOFF = ("    in.EnQue(a);\n    a = in.DeQue<float>();\n", "")
WRONG_UNIT = ("i * TILE;", "i * TILE * sizeof(float);")


@pytest.fixture
def plant(tmp_path):
    """Gives the texts of the files, with each edit made in the one file that it fits."""

    def write(names, *edits, encode=str.encode):
        texts = {name: (HERE / name).read_text() for name in names}
        for old, new in edits:
            (name,) = [name for name, text in texts.items() if old in text]
            texts[name] = texts[name].replace(old, new)
        for name, text in texts.items():
            (tmp_path / name).write_bytes(encode(text))
        return {name: (tmp_path / name).read_bytes() for name in names}

    return write


@pytest.fixture
def mend(cli, tmp_path):
    def run(test, before):
        result = cli("debug", test, "--no-experiments")
        assert {name: (tmp_path / name).read_bytes() for name in before} == before
        patch = result.report["findings"][0]["patch"]
        assert patch, result.stdout
        subprocess.run(["patch", "-p0", "--fuzz=0"], input=patch.encode(), cwd=tmp_path, check=True)
        return result

    return run


def native(plant, *edits, **options):
    return plant(["kernel.cpp", "native.py"], *edits, **options)


@pytest.mark.parametrize(
    "fault",
    [
        ("    in.FreeTensor(a);\n", ""),
        ("kBias = 0.25f", "kBias = 0.75f"),
        ("CAST_RINT", "CAST_TRUNC"),
        ("Div(t, a, t,", "Div(t, t, a,"),
        ("    Adds(t, t, kBias, TILE);\n", ""),
        ("4, 3.0)", "4, 0.3)"),
    ],
    ids=lambda fault: fault[0].strip(),
)
def test_a_patch_undoes_a_slip_in_ascend_c(plant, mend, tmp_path, fault):
    mend("native.py", native(plant, fault))
    for name in ("kernel.cpp", "native.py"):
        assert (tmp_path / name).read_text() == (HERE / name).read_text()


@pytest.mark.parametrize(
    "fault",
    [(", valid_shape=[live, COLS]", ""), ("tile - pypto.amax(tile, -1, keepdim=True)", "tile")],
    ids=["valid_shape", "maximum"],
)
def test_a_patch_undoes_a_slip_in_pypto(plant, mend, tmp_path, fault):
    mend("graph.py", plant(["graph.py"], fault))
    assert (tmp_path / "graph.py").read_text() == (HERE / "graph.py").read_text()


def test_an_approximation_gives_way_to_exact_steps(plant, mend, cli):
    fault = ("Sqrt(t, t, TILE);\n    Div(t, a, t,", "Rsqrt(t, t, TILE);\n    Mul(t, a, t,")
    mend("native.py", native(plant, fault, ("rtol=0.0", "rtol=1e-3")))
    assert cli("debug", "native.py").report["verdict"] == "pass"


def test_two_faults_get_one_patch_which_is_shown_once(plant, mend, tmp_path):
    result = mend("native.py", native(plant, HANDOFF, ("CAST_RINT", "CAST_TRUNC")))
    assert {finding["cause"] for finding in result.report["findings"]} == {"missing-sync", "round-mode"}
    assert result.stdout.count("+++ kernel.cpp") == 1
    assert (tmp_path / "kernel.cpp").read_text() == (HERE / "kernel.cpp").read_text()


def test_a_patch_keeps_the_encoding_and_the_line_ends(plant, mend, tmp_path):
    def encode(text):
        return text.replace("// @", "// 搬入").replace("\n", "\r\n").encode("gb18030")

    comment = ("Mul(t, a, a, TILE);", "Mul(t, a, a, TILE);  // @")
    sound = native(plant, comment, encode=encode)
    mend("native.py", native(plant, comment, HANDOFF, encode=encode))
    assert (tmp_path / "kernel.cpp").read_bytes() == sound["kernel.cpp"]


def test_the_edited_line_is_related_to_the_finding(plant, mend):
    before = native(plant, WRONG_UNIT)
    finding = mend("native.py", before).report["findings"][0]
    lines = before["kernel.cpp"].decode().splitlines()
    assert any("uint32_t offset" in lines[related["line"] - 1] for related in finding["related"])


def test_a_constant_that_the_test_shares_is_changed_only_for_the_kernel(plant, mend, tmp_path):
    shared = [("x = np.random", "GAIN = 6.0\nx = np.random"), ("4, 3.0)", "4, GAIN)"), ("np.float32(3)", "(GAIN / 2)")]
    mend("native.py", native(plant, *shared))
    text = (tmp_path / "native.py").read_text()
    assert "GAIN = 6.0" in text
    assert text.splitlines()[-2:] == native(plant, *shared)["native.py"].decode().splitlines()[-2:]


def test_an_acceptable_failure_gets_its_tolerance(plant, mend, cli, tmp_path):
    before = native(plant, ("expected.astype(np.float16)", "expected"))
    assert mend("native.py", before).report["verdict"] == "acceptable"
    assert (tmp_path / "kernel.cpp").read_bytes() == before["kernel.cpp"]
    assert cli("run", "native.py").status == 0


def test_a_golden_from_a_file_is_explained_by_an_edit(plant, mend, tmp_path):
    x = np.random.default_rng(1).standard_normal(256).astype(np.float32)
    np.save(tmp_path / "golden.npy", x / np.sqrt(x * x + np.float32(0.25)) * np.float32(3))
    from_file = ("x / np.sqrt(x * x + np.float32(0.25)) * np.float32(3)", 'np.load("golden.npy")')
    report = mend("native.py", native(plant, from_file, ("Adds(t", "Muls(t"))).report
    (finding,) = report["findings"]
    assert (report["verdict"], finding["cause"], finding["confirmed"]) == ("bug", "formula", True)
    assert (tmp_path / "kernel.cpp").read_text() == (HERE / "kernel.cpp").read_text()


def test_a_test_that_compares_by_hand_gets_a_patch(plant, mend, tmp_path):
    by_hand = ("np.testing.assert_allclose(", "assert (y == expected.astype(np.float16)).all()  # ")
    mend("native.py", native(plant, by_hand, WRONG_UNIT))
    assert (tmp_path / "kernel.cpp").read_text() == (HERE / "kernel.cpp").read_text()


def test_a_wrong_golden_is_mended_in_the_reference(plant, mend, tmp_path):
    before = plant(["graph.py"], ("(x[:40] / 2)", "(x[:40].bfloat16().float() / 2)"))
    assert mend("graph.py", before).report["findings"][0]["cause"] == "wrong-golden"
    assert (tmp_path / "graph.py").read_bytes() == before["graph.py"].replace(b".bfloat16()", b"")


def test_with_nothing_compared_no_length_is_edited(plant, cli):
    native(plant, ("i < tiles", "i <= tiles"), ("np.testing.assert_allclose", "# "))
    (finding, *_) = cli("debug", "native.py", "--no-experiments").report["findings"]
    assert (finding["cause"], finding["patch"]) == ("out-of-bounds", None)
