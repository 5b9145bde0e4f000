"""A fault in the host's tiling is placed in the host's code, and a fault of the kernel's is not."""

import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
NATIVE, SCRIPT = "twice.cpp", "rows.py"


def plant(folder, old="", new=""):
    """Copies the sources, with one edit in the one that holds `old`."""
    texts = {name: (HERE / name).read_text() for name in (NATIVE, "twice.h", SCRIPT, "rows.cpp")}
    assert not old or sum(text.count(old) for text in texts.values()) == 1
    for name, text in texts.items():
        (folder / name).write_text(text.replace(old, new))


def marks(folder, *places):
    """The names that `@name` comments give to these lines."""
    lines = [(folder / place["file"]).read_text().splitlines()[place["line"] - 1] for place in places]
    return [line.partition("@")[2] for line in lines]


@pytest.mark.parametrize("target", [NATIVE, SCRIPT])
def test_the_twins_pass(cli, tmp_path, target):
    plant(tmp_path)
    assert cli("debug", target).report["verdict"] == "pass"


@pytest.mark.parametrize(
    ("target", "old", "new", "cause", "mark", "related"),
    [
        (NATIVE, "(5 * sizeof(float))", "(2 * sizeof(float))", "buffer-capacity", "tile", "last-buffer"),
        (NATIVE, "KEY(2)", "KEY(1)", "argument-mismatch", "key", "branch"),
        (NATIVE, "kBlocks = 4", "kBlocks = 2", "unwritten-output", "blocks", None),
        (NATIVE, "32_t size;  // @host", "64_t size;  // @host", "argument-mismatch", "host-size", "kernel-size"),
        (NATIVE, "(units + ", "(units * 1000000 / 1000000 + ", "integer-overflow", "share", None),
        (SCRIPT, "(cols + tile - 1) // tile", "cols // tile", "unwritten-output", "tiles", "loop"),
        (SCRIPT, "share, tile, tiles)", "share, tiles, tile)", "argument-mismatch", "pack", None),
    ],
)  # fmt: skip
def test_a_fault_of_the_host_is_placed_there(cli, tmp_path, target, old, new, cause, mark, related):
    plant(tmp_path, old, new)
    (finding,) = cli("debug", target).report["findings"]
    assert (finding["cause"], finding["confirmed"], finding["evidence"]["side"]) == (cause, True, "host")
    assert marks(tmp_path, finding["location"]) == [mark]
    assert related is None or related in marks(tmp_path, *finding["related"])


def test_a_gap_gets_its_numbers_and_a_patch(cli, tmp_path):
    plant(tmp_path, "(units + kCores - 1) / kCores", "units / kCores")
    (finding,) = cli("debug", NATIVE, "--no-experiments").report["findings"]
    assert marks(tmp_path, finding["location"]) == ["share"]
    assert "first" in marks(tmp_path, *finding["related"])
    assert (finding["evidence"]["value"], finding["evidence"]["passes_with"]) == (5001 // 4 * 8, -(-5001 // 4) * 8)
    subprocess.run(["patch", "-p0"], input=finding["patch"], text=True, cwd=tmp_path, check=True)
    assert (tmp_path / NATIVE).read_text() == (HERE / NATIVE).read_text()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("i < tiles; ++i", "i < tiles - 1; ++i"),  # One more tile from the host would do.
        ("row * cols + i * tile", "row * cols"),  # So would one tile for each row,
        ("GetBlockIdx() * share", "0"),  # one core,
        ("cols - i * tile < tile ? cols - i * tile : tile", "tile"),  # or a tile that divides the row.
    ],
)
def test_a_fault_of_the_kernel_stays_there(cli, tmp_path, old, new):
    plant(tmp_path, old, new)
    findings = cli("debug", SCRIPT).report["findings"]
    assert findings[0]["location"]["file"] == "rows.cpp"
    assert all("side" not in finding["evidence"] for finding in findings)
