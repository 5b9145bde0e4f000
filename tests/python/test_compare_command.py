"""`tileprobe compare`: files, folders, flags and refusals."""

import os

import numpy as np
import pytest

GOLDEN = np.random.default_rng(0).standard_normal((4, 64)).astype(np.float16)
WRONG = np.where(np.arange(64) < 56, GOLDEN, 0).astype(np.float16)


@pytest.fixture
def save(tmp_path):
    def write(name, array=None, **arrays):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        {".npy": lambda: np.save(path, array), ".npz": lambda: np.savez(path, **arrays)}.get(
            path.suffix, lambda: array.tofile(path)
        )()
        return name

    return write


def names(result):
    return {entry["name"]: entry["mismatches"] for entry in result.report["comparisons"]}


def test_a_match_is_short(cli, save):
    result = cli("compare", save("out.npy", GOLDEN), save("golden.npy", GOLDEN))
    assert (result.status, result.report["verdict"]) == (0, "pass")
    assert len(result.stdout.splitlines()) <= 4


def test_a_mismatch_is_a_bug_without_a_finding(cli, save):
    result = cli("compare", save("out.npy", WRONG), save("golden.npy", GOLDEN))
    assert (result.status, result.report["verdict"], result.report["findings"]) == (1, "bug", [])
    assert result.report["comparisons"][0]["first_mismatch"]["index"] == [0, 56]
    assert result.stdout.count("." * 56 + "#" * 8) == 4
    assert "\x1b" not in result.stdout
    assert cli("compare", "out.npy", "golden.npy", "--atol", "10").status == 0


def test_a_raw_file_takes_what_the_flags_leave_open_from_its_partner(cli, save):
    save("out.bin", WRONG), save("golden.npy", GOLDEN), save("wide.npy", GOLDEN.astype(np.float32))
    for arguments in [
        ["out.bin", "golden.npy"],
        ["golden.npy", "out.bin"],
        ["out.bin", "wide.npy", "--dtype", "fp16"],
        ["out.bin", save("golden.data", GOLDEN), "--dtype", "half", "--shape", "(-1, 64)"],
    ]:
        entry = cli("compare", *arguments).report["comparisons"][0]
        assert (entry["shape"], entry["mismatches"]) == ([4, 64], 32)


def test_tensors_in_one_file_pair_by_name(cli, save):
    result = cli("compare", save("a.npz", x=GOLDEN, y=WRONG), save("g.npz", y=GOLDEN, x=GOLDEN, z=GOLDEN))
    assert (result.status, names(result)) == (1, {"x": 0, "y": 32})
    assert "`z` is in g.npz but not in a.npz" in result.report["obstacles"][0]["message"]
    assert names(cli("compare", save("y.npy", WRONG), "g.npz")) == {"y": 32}


def test_folders_pair_by_name(cli, save, tmp_path):
    for name in ["step10", "step2", "层 1/out"]:
        save(f"a/{name}.bin", WRONG if name == "step2" else GOLDEN), save(f"g/{name}.npy", GOLDEN)
    save("a/both.npy", GOLDEN), save("a/both.npz", x=GOLDEN, y=GOLDEN)
    save("g/both.npy", GOLDEN), save("g/both.npz", x=GOLDEN, y=GOLDEN)
    (tmp_path / "a/README.md").write_text("notes")
    (tmp_path / "a/loop").symlink_to(".")
    result = cli("compare", "a", "g/")
    assert (result.status, result.report["obstacles"]) == (1, [])
    assert list(names(result)) == ["both.npy", "both.npz:x", "both.npz:y", "step2", "step10", "层 1/out"]
    assert "1 of 6 tensors differs: `step2`" in result.report["summary"]
    assert "README.md" in result.stdout


def test_what_cannot_be_compared_in_a_folder_keeps_it_from_passing(cli, save, tmp_path):
    for name in ["good", "cut", "shape", "missing"]:
        save(f"g/{name}.npy", GOLDEN)
    save("a/good.npy", GOLDEN), save("a/shape.npy", GOLDEN.T)
    (tmp_path / "a/cut.npy").write_bytes((tmp_path / "g/cut.npy").read_bytes()[:-9])
    os.mkfifo(tmp_path / "a/pipe.bin")
    result = cli("compare", "a", "g")
    assert (result.status, result.report["verdict"], names(result)) == (3, "inconclusive", {"good": 0})
    assert sorted(obstacle["kind"] for obstacle in result.report["obstacles"]) == ["unpaired", *["unreadable"] * 3]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["g.npy", "t.npy"], "g.npy has [4, 64] and t.npy has [64, 4]"),
        (["none.npy", "g.npy"], "none.npy: No such file"),
        (["empty", "g.npy"], "two files or two folders"),
        (["empty", "empty"], "no tensor file"),
        (["r.bin", "r.bin"], "--dtype"),
        (["r.bin", "g.npy"], "type and shape of g.npy"),
        (["r.bin", "r.bin", "--dtype", "fp33"], "fp33"),
        (["r.bin", "r.bin", "--dtype", "fp16", "--shape", "4,six"], "is not a shape"),
        (["g.npy", "g.npy", "--rtol", "-1"], "rtol"),
        (["g.npy", "two.npz"], "no tensor has the same name"),
        ([os.fsdecode(b"\xff\x1b.npy"), "g.npy"], "No such file"),
    ],
)
def test_refusals(cli, save, tmp_path, arguments, cause):
    save("g.npy", GOLDEN), save("t.npy", GOLDEN.T), save("r.bin", GOLDEN[:3]), save("two.npz", x=GOLDEN, y=GOLDEN)
    (tmp_path / "empty").mkdir()
    result = cli("compare", *arguments)
    assert (result.status, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
    assert cause in result.stderr and "\x1b" not in result.stderr


def test_a_report_path_that_is_not_utf8_is_named_in_the_refusal(cli, save):
    save("g.npy", GOLDEN)
    result = cli("compare", "g.npy", "g.npy", "--json", os.fsdecode(b"g.npy/\xff"))
    assert (result.status, len(result.stderr.splitlines())) == (2, 1)
    assert "g.npy" in result.stderr
