"""`debug` traces each mistake of linear/kernel.cpp to its line, and accuses no other."""

from pathlib import Path

import pytest
from marked_sources import line_of

FOLDER = Path(__file__).with_name("linear")

SEEN_BY_CHECKS = [
    ("no MTE2_MTE1", "missing-sync", "load-a", "HardEvent::MTE2_MTE1"),
    ("no MTE1_M", "missing-sync", "first-mmad", "HardEvent::MTE1_M"),
    ("no barrier", "missing-sync", "mmad", "PipeBarrier<PIPE_M>"),
    ("no M_FIX", "missing-sync", "fixpipe", "HardEvent::M_FIX"),
    ("unit flag", "queue-misuse", "fixpipe", "give unitFlag 3 to the last Mmad"),
    ("no wait", "core-overlap", "fixpipe", "CrossCoreWaitFlag"),
    ("early flag", "core-overlap", "set", "on PIPE_FIX"),
    ("other flag", "queue-misuse", "wait", "a flag of mode 2"),
    ("capacity", "buffer-capacity", "b2-buffers", "fewer buffers"),
    ("mode", "api-misuse", "fixpipe", "QuantMode_t::NoQuant"),
    ("no start", "uninitialized", "mmad", "cmatrixInitVal"),
    ("rounded k", "padding", "first-mmad", "the true k"),
]
FOUND_BY_SEARCH = [
    ("offset", "wrong-offset", "copy-w", "too small"),
    ("few rows", "wrong-length", "copy-w", "nValue 32"),
    ("row pitch", "wrong-offset", "copy-x", "stride"),
    ("column stride", "wrong-offset", "copy-x", "nValue rounded up to 16"),
    ("fractal stride", "wrong-offset", "load-a", "srcStride 2"),
    ("place in L0A", "wrong-offset", "load-a", "destination 2 times as large"),
    ("few fractals", "wrong-length", "load-b", "repeatTimes 3"),
    ("transposed", "wrong-offset", "load-a", "ifTranspose false"),
    ("not transposed", "wrong-offset", "load-b", "ifTranspose true"),
    ("short k", "wrong-length", "mmad", "k 32"),
    ("no accumulation", "formula", "mmad", "cmatrixInitVal"),
    ("stride of the sums", "wrong-offset", "sums-stride", "mSize rounded up to 16"),
]


def test_garbage_beyond_m_and_k_does_no_harm(cli):
    assert cli("debug", "check.py", "--", "none", cwd=FOLDER).report["verdict"] == "pass"


@pytest.mark.parametrize(("mistake", "cause", "mark", "advice"), SEEN_BY_CHECKS + FOUND_BY_SEARCH)
def test_a_mistake_is_traced_to_its_line(cli, mistake, cause, mark, advice):
    findings = cli("debug", "check.py", "--", mistake, cwd=FOLDER).report["findings"]
    assert {each["location"]["line"] for each in findings} == {line_of(FOLDER / "kernel.cpp", mark)}
    assert findings[0]["cause"] == cause and findings[0]["confirmed"] and advice in findings[0]["fix"]
