"""`debug --save`, `replay`, and the bundle's format."""

import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from tileprobe import _core

VERSION_1 = Path(__file__).with_name("version1")
QUICK = ("--no-patch", "--no-experiments")
REPLAY = ("--no-experiments", "--json", "-")


def leading(report):
    return report["findings"][0]["cause"], report["findings"][0]["location"]


def altered(folder, change, language="ascendc"):
    """A copy of a fixture, after `change(manifest, entries)`."""
    with zipfile.ZipFile(VERSION_1 / f"{language}.bundle") as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(entries.pop("bundle.json"))
    change(manifest, entries)
    with zipfile.ZipFile(folder / "altered.bundle", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {"bundle.json": json.dumps(manifest), **entries}.items():
            archive.writestr(name, content)
    return folder / "altered.bundle"


def test_ascendc_replays_without_the_users_files(cli, samples):
    saved = cli("debug", "check.py", "--save", "../scale.bundle", *QUICK, cwd=samples / "scale")
    assert "saved launch 0 (`scale`), with its golden" in saved.stderr
    shutil.rmtree(samples / "scale")
    with zipfile.ZipFile(samples / "scale.bundle") as archive:
        assert "sources/include/copies.h" in archive.namelist()
        assert b"default_rng" not in archive.read("sources/check.py")
        assert json.loads(archive.read("bundle.json"))["memories"][1]["unwritten"] == [[0, 4012]]

    replayed = cli("replay", "scale.bundle", "--out", "outputs", *REPLAY)
    assert (replayed.status, replayed.report["replay"]["same_bits"]) == (1, True)
    assert leading(replayed.report) == leading(saved.report)
    x = np.random.default_rng(0).standard_normal(1003).astype(np.float32)
    assert np.array_equal(np.load(samples / "outputs" / "y.npy")[:1000], (x * np.float32(0.3))[:1000])


def test_the_launch_at_fault_is_saved_and_not_the_last(cli, samples, fault_in):
    test = samples / "softmax.py"
    test.write_text(
        test.read_text().replace("shifted =", "softmax(torch.ones(x.shape), torch.empty(x.shape))\nshifted =")
    )
    assert "saved launch 0" in cli("debug", "softmax.py", "--save", "a.bundle", *QUICK).stderr
    test.unlink()
    (samples / "torch.py").write_text("raise SystemExit('a replay needs no PyTorch')")
    replayed = cli(
        "replay", "a.bundle", "--json", "report.json", env={"PYTHONPATH": os.pathsep.join([str(samples), *sys.path])}
    )
    assert leading(replayed.report) == ("overflow", fault_in("softmax.py"))
    assert "pypto.exp(rows * GAIN)" in replayed.stdout
    assert "gives the same bits" in replayed.stdout


def test_an_instance_of_a_template_from_a_native_main(cli, tmp_path):
    (tmp_path / "main.asc").write_text("""
        #include "acl/acl.h"
        #include "kernel_operator.h"
        template <int Value> __global__ __aicore__ void put(GM_ADDR y) { *(__gm__ int*)y = Value; }
        int main() {
          uint8_t* y;
          aclInit(nullptr);
          aclrtSetDevice(0);
          aclrtMalloc((void**)&y, 64, ACL_MEM_MALLOC_HUGE_FIRST);
          put<5><<<1, nullptr, nullptr>>>(y);
          put<7><<<1, nullptr, nullptr>>>(y + 32);
          aclrtSynchronizeDevice();
        }""")
    assert "saved launch 1" in cli("debug", "main.asc", "--save", "a.bundle").stderr
    replayed = cli("replay", "a.bundle", "--out", ".", *REPLAY)
    assert (replayed.status, replayed.report["replay"]["same_bits"]) == (0, True)
    assert np.load(tmp_path / "y.npy").view(np.int32)[[0, 8]].tolist() == [5, 7]


@pytest.mark.parametrize(("language", "file"), [("ascendc", "scale.cpp"), ("pypto", "softmax.py")])
def test_version_1_still_gives_its_bits(cli, fault_in, language, file):
    replayed = cli("replay", VERSION_1 / f"{language}.bundle", *REPLAY)
    assert (replayed.status, replayed.report["replay"]["same_bits"]) == (1, True)
    assert leading(replayed.report)[1] == fault_in(file)


def test_other_bits_are_never_a_pass(cli, tmp_path):
    def zero_the_input(manifest, entries):
        manifest.update(goldens=[], failed=False)
        entries["memories/0.bin"] = bytes(len(entries["memories/0.bin"]))

    replayed = cli("replay", altered(tmp_path, zero_the_input, "pypto"), *REPLAY)
    assert (replayed.status, replayed.report["replay"]["same_bits"]) == (3, False)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m, e: m.update(tileprobe_bundle=2), "has version 2, and this tileprobe reads up to version 1"),
        (lambda m, e: e.update({"sources/../../a.h": b""}), "leads outside the bundle"),
        (lambda m, e: m["files"].append("/a.h"), "leads outside the bundle"),
        (lambda m, e: m["ascendc"].update(include_dirs=["/a"]), "leads outside the bundle"),
        (lambda m, e: m["location"].update(file="../a.py"), "leads outside the bundle"),
        (lambda m, e: e.pop("sources/scale.cpp"), 'lacks "sources/scale.cpp"'),
        (lambda m, e: e.update({"memories/0.bin": b"1"}), r"`arguments\[0\].tensor.bytes`"),
        (lambda m, e: e.update({"goldens/0.bin": b"1"}), "bytes"),
        (lambda m, e: m["goldens"][0].update(shape=[1], offset=4), "bytes|within its memory"),
        (lambda m, e: m["memories"][1].update(unwritten=[[0, 10**6]]), "a range within its memory"),
        (lambda m, e: m["arguments"][2].update(value="xy"), "hexadecimal"),
        (lambda m, e: m.update(blocks=0), "`blocks` in its manifest is not a whole number from 1"),
        (lambda m, e: m.pop("seed"), "lacks `seed`"),
    ],
)
def test_a_bad_bundle_is_refused(tmp_path, change, message):
    with pytest.raises(_core.InputError, match=message):
        _core.bundle.Bundle.read(str(altered(tmp_path, change)))


def test_damage_is_refused_or_harmless(tmp_path):
    whole = (VERSION_1 / "pypto.bundle").read_bytes()
    path = tmp_path / "damaged.bundle"
    for at in range(0, len(whole), 13):
        path.write_bytes(whole[:at])
        with pytest.raises(_core.InputError, match="cannot read the bundle"):
            _core.bundle.Bundle.read(str(path))
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        try:
            _core.bundle.Bundle.read(str(path)).write(str(tmp_path / "again.bundle"))
        except _core.InputError:
            continue
        assert (tmp_path / "again.bundle").read_bytes() == whole, at


def test_save_replaces_nothing_but_a_bundle(cli, samples):
    refused = cli("debug", "softmax.py", "--save", "scale/scale.cpp")
    assert (refused.status, "no bundle and would be overwritten" in refused.stderr) == (2, True)
