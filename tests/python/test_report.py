"""The report as JSON and as text."""

import json
import os
import re
from pathlib import Path

import pytest

from tileprobe._core import InputError, Report

VERSION_1 = (Path(__file__).parent / "data/report-schema-1.json").read_text()
KERNEL = """\
void CopyOut(int length) {
    const int whole = length / 8 * 8;
    auto z = queue.DeQue<float>();
    DataCopy(out, z, whole);  // the tail
}
"""
TEXT = """\
bug[wrong-length]: DataCopy drops the last 4 elements
  kernel.cpp:4
   2 |   const int whole = length / 8 * 8;
     |   rounds the length down
   ..
   4 |   DataCopy(out, z, whole);  // the tail
     |   ^^^^^^^^^^^^^^^^^^^^^^^^ stores 8 of 12 elements
  called from kernel.cpp:7

  seen       on core 0, once
  fix        use DataCopyPad
  confirmed  with the whole length, all 12 elements match

mismatch: 3 of 12 elements of `out` differ (25%)
  test.py:8
  tensor     [12], fp32, rtol 0.001, atol 0
  golden     the array `expected`
  error      max 2, mean 0.25, max relative inf, cosine undefined
  first      [9] is nan, expected 1
  spread     1 unbroken run, ending at [11]
  values     zeros 1 (golden 0), NaN 1 (golden 0), infinities 1 (golden 0)
  pattern    tail: the last 3 elements
  map        by flat index; # is a wrong element
          0  .........###
  origin     tile 1 of core 0
  stored at  kernel.cpp:4

  suspects   1. padding: a partial tile has padding. Fill it.

error[exception]: KeyError: 'y'
  /elsewhere/test.py:9

note[misaligned]: the output is 48 bytes long

assumed: soc: Atlas A2

verdict: bug
  The last tile is copied out short.
"""


@pytest.fixture(autouse=True)
def kernel(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "kernel.cpp"


def report(**fields):
    return Report.from_json(json.dumps({"schema": 1, "verdict": "bug"} | fields))


def at_line(line, **fields):
    return report(findings=[{"cause": "crash", "location": {"file": "kernel.cpp", "line": line}} | fields])


def contains(whole, part):
    """Later versions may add fields."""
    if isinstance(part, dict):
        return all(key in whole and contains(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(contains, whole, part))
    return whole == part


def test_version_1_opens_and_loses_nothing():
    assert contains(json.loads(Report.from_json(VERSION_1).to_json()), json.loads(VERSION_1))


def test_the_terminal_report(kernel):
    kernel.write_text(KERNEL)
    opened = Report.from_json(VERSION_1)
    assert opened.to_text(False) == TEXT
    assert opened.to_text(True) != TEXT == re.sub("\x1b\\[[0-9;]*m", "", opened.to_text(True))


def test_files_are_relative_only_under_the_working_folder(kernel):
    def file_seen_from(folder):
        return json.loads(at_line(1).to_json(folder))["findings"][0]["location"]["file"]

    assert file_seen_from(None) == "kernel.cpp"
    assert file_seen_from(kernel.parent.parent) == f"{kernel.parent.name}/kernel.cpp"
    assert file_seen_from(str(kernel.parent)[:-1]) == str(kernel)


@pytest.mark.parametrize(("verdict", "status"), [("pass", 0), ("acceptable", 0), ("bug", 1), ("inconclusive", 3)])
def test_exit_status(verdict, status):
    assert (report(verdict=verdict).verdict, report(verdict=verdict).exit_status) == (verdict, status)


@pytest.mark.parametrize(
    ("source", "shown", "carets"),
    [
        (b"\xef\xbb\xbf\tf(a,\tb);\r\n", "f(a,    b);", 11),
        ('f("中文");'.encode(), 'f("中文");', 10),
        ("f(); // 中文".encode("gbk"), "f(); // 中文", 4),
        ("f('\x1b[2J\u202e');".encode(), "f('\\x1b[2J\\u202e');", 19),
        (b"f(\xff);", "f(\ufffd);", 5),
        (b"x" * 5000, "x" * 160 + "...", 163),
    ],
)
def test_any_source_shows_safely(kernel, source, shown, carets):
    kernel.write_bytes(source)
    assert f"   1 |   {shown}\n     |   {'^' * carets}\n" in at_line(1).to_text(False)


def test_a_source_that_cannot_be_quoted_keeps_its_label(kernel):
    os.mkfifo(kernel)
    assert "   3 |   reads too far\n" in at_line(3, label="reads too far").to_text(False)


def test_prose_is_wrapped_and_cannot_steer_the_terminal():
    text = at_line(1, message="\x1b]0;title\x07", fix="word " * 100).to_text(False, width=60)
    assert "\x1b" not in text and "\x07" not in text
    assert max(map(len, text.splitlines())) <= 60 and text.count("word") == 100


def test_many_comparisons_stay_short():
    text = report(comparisons=[{"count": 9, "mismatches": wrong} for wrong in [0, 1] * 500]).to_text(False)
    assert "500 comparisons pass" in text and "445 more" in text and len(text.splitlines()) < 100


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"schema": 2, "verdict": "new"}', "has schema 2"),
        (VERSION_1[:-20], "not valid JSON"),
        ("[]", "not a tileprobe report"),
        ("[" * 100_000, "nested"),
        ('{"schema": 1, "verdict": "fine"}', "`verdict`"),
        ('{"schema": 1, "verdict": "bug", "findings": [{"location": {"line": "x"}}]}', "`line`"),
    ],
    ids=range(6),
)
def test_refusals(text, cause):
    with pytest.raises(InputError, match=cause):
        Report.from_json(text)
