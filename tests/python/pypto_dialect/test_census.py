"""Every name that the vendor's examples, models and tests use on one device exists."""

import functools
import re
import time
from pathlib import Path

import pytest

import tileprobe.pypto as pypto

SEVERAL_DEVICES = re.compile("distributed|shmem")


@pytest.fixture
def census(shared):
    return (shared / "spec/pypto.md").read_text().split("## 3. Census")[1]


def missing(owner, names):
    def exists(name):
        return functools.reduce(lambda found, word: getattr(found, word, None), name.split("."), owner) is not None

    return [name for name in names if not SEVERAL_DEVICES.search(name) and not exists(name)]


def test_the_names_of_the_module(census):
    common = re.findall(r"^\| \d+ \| `([\w.]+)", census, re.MULTILINE)
    others = census.split("**9**")[1].split("\n\n")[0]
    names = [name.replace("DT_", "DT_FP32") for name in common] + re.findall(r"[A-Za-z_][\w.]*\w", others)
    assert len(names) == 200
    assert missing(pypto, names) == [
        "scalar_maxs"
    ]  # The vendor's package lacks it too, and skips the test that calls it.


def test_the_members_of_a_tensor(census):
    names = re.findall(r"`(\w+)`", census.split("**Tensor members**")[1].split("\n\n")[0])
    assert len(names) > 20
    assert missing(pypto.tensor([4], pypto.DT_FP32, "x"), names) == []


def test_a_switch_of_one_pass_is_read_back():
    key = pypto.PassConfigKey.KEY_DUMP_GRAPH
    pypto.set_pass_config("strategy", "AutoCast", key, True)
    assert pypto.get_pass_config("strategy", "AutoCast", key, False)
    assert pypto.get_pass_configs("strategy", "AutoCast").dumpGraph
    assert not pypto.get_pass_configs("strategy", "PadLocalBuffer").dumpGraph
    with pytest.raises(pypto.error.PassError, match="F00001"):
        pypto.set_pass_default_config(key, 1)


def test_messages_below_the_level_are_dropped(capsys):
    pypto.log_info("quiet")
    pypto.log_error("loud")
    assert capsys.readouterr().err == "[ERROR] loud\n"
    with pytest.raises(ValueError, match="too wide"):
        pypto.check(False, "too wide")


def test_the_output_folder_exists_and_keeps_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = Path(pypto.pypto_impl.LogTopFolder())
    assert folder.is_dir()
    assert folder.name.startswith("output_")
    assert pypto.pypto_impl.LogTopFolder() == str(folder)


def test_the_time_to_compile_is_that_of_the_last_capture():
    with pypto.function("slow", pypto.tensor([4], pypto.DT_FP32)):
        time.sleep(0.02)
    assert pypto.pypto_impl.GetCompilerMonitorTotalElapsed() >= 0.02
