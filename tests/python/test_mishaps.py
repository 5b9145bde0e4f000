"""A full disk, a kill, two runs at once, and hosts that differ."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
QUICK = ["--no-patch", "--no-experiments"]


@pytest.fixture
def pair(tmp_path):
    golden = np.random.default_rng(0).standard_normal((1100, 1024)).astype(np.float16)
    np.save(tmp_path / "golden.npy", golden)
    golden[:, 5::64] += 1
    np.save(tmp_path / "actual.npy", golden)
    return ["compare", "actual.npy", "golden.npy"]


def hidden(folder):
    return [path.name for path in folder.iterdir() if path.name.startswith(".")]


@pytest.mark.parametrize("option", ["--json", "--markdown", "--sarif", "--html"])
def test_a_full_disk_leaves_the_older_file(command, tmp_path, pair, option):
    (tmp_path / "out").write_text("older")
    done = subprocess.run(
        [command, *pair, option, "out"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert (done.returncode, done.stderr) == (2, "tileprobe: cannot write out: File too large\n")
    assert (tmp_path / "out").read_text() == "older"
    assert hidden(tmp_path) == []


def test_a_kill_leaves_only_whole_files(command, tmp_path):
    values = np.arange(1 << 18, dtype=np.float32)
    (tmp_path / "dump").mkdir()
    for number in range(64):
        values.tofile(tmp_path / f"dump/t{number}.data")
        (tmp_path / f"dump/t{number}.csv").write_text(f"key,value\ndtype,DT_FP32\nshape,{values.size}\n")
    out = tmp_path / "npy"
    process = subprocess.Popen(
        [command, "dump", "convert", "dump", "--out", out], cwd=tmp_path, stdout=subprocess.DEVNULL
    )
    while process.poll() is None and not any(out.rglob("*.npy")):
        time.sleep(0.001)
    process.send_signal(signal.SIGKILL)
    process.wait()
    written = list(out.rglob("*.npy"))
    assert written
    for file in written:
        np.testing.assert_array_equal(np.load(file), values)


def test_two_runs_share_a_cache_and_their_outputs(command, tmp_path):
    shutil.copytree(EXAMPLES / "row_softmax", tmp_path, dirs_exist_ok=True)
    words = [command, "debug", "test.py", *QUICK, "--json", "report.json", "--save", "launch.bundle"]
    variables = os.environ | {"TILEPROBE_CACHE": str(tmp_path / "cache")}
    runs = [subprocess.Popen(words, cwd=tmp_path, env=variables, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [run.wait() for run in runs] == [1, 1]
    assert json.loads((tmp_path / "report.json").read_text())["findings"][0]["cause"] == "padding"
    replayed = subprocess.run(
        [command, "replay", "launch.bundle", "--no-experiments"],
        cwd=tmp_path,
        env=variables,
        capture_output=True,
        text=True,
    )
    assert "bug[padding]" in replayed.stdout
    assert hidden(tmp_path) == []


def hosts():
    """The least and the best SIMD level, and what lies between, on one thread and on two."""
    flags = Path("/proc/cpuinfo").read_text()
    levels = ["plain", *(level for level in ("sse2", "avx2") if f" {level}" in flags), ""]
    return [{"TILEPROBE_SIMD": level, "TILEPROBE_THREADS": 1 + turn % 2} for turn, level in enumerate(levels)]


@pytest.mark.parametrize("work", ["compare", "row_softmax/test.py", "pypto/column_mean.py"])
def test_every_host_gives_the_same_report(cli, pair, work):
    words = pair if work == "compare" else ["debug", EXAMPLES / work]
    reports = [cli(*words, env=host).report for host in hosts()]
    assert reports[0]["comparisons"][0]["mismatches"] > 0
    assert all(report == reports[0] for report in reports)
