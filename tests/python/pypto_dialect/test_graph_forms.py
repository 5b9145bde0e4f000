"""The text and JSON forms, through the binding. tests/cpp/ir holds the rest."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from tileprobe import _core

Graph = _core.ir.Graph
ROOT = Path(__file__).resolve().parents[3]
TEXT = (ROOT / "tests/python/data/graph-1.txt").read_text(encoding="utf-8")
JSON = (ROOT / "tests/python/data/graph-1.json").read_text(encoding="utf-8")
MANUAL = (ROOT / "docs/ir.md").read_text(encoding="utf-8")


def test_files_of_version_1_are_read_and_written_as_they_were():
    for graph in (Graph.from_text(TEXT), Graph.from_json(JSON)):
        assert (graph.name, graph.text(), graph.json()) == ("masked sum", TEXT, JSON)


def test_json_from_another_writer_is_read():
    assert Graph.from_json(json.dumps(json.loads(JSON), indent=4, sort_keys=True)).text() == TEXT


def test_a_later_version_is_refused():
    for read, later in (
        (Graph.from_text, TEXT.replace("tileprobe_ir 1", "tileprobe_ir 2\nnews")),
        (Graph.from_json, JSON.replace('"version": 1', '"version": 2')),
    ):
        with pytest.raises(_core.InputError, match=r"line 1: it has version 2 .* upgrade tileprobe"):
            read(later)


def test_the_manuals_example_runs():
    x = np.arange(40, dtype=np.float32).reshape(5, 8)
    out = np.zeros_like(x)
    _core.launch_graph(Graph.from_text(re.search(r"```\n(tileprobe_ir.*?)```", MANUAL, re.DOTALL)[1]), [x, out], "", 0)
    np.testing.assert_array_equal(out, 2 * x)


def test_the_manual_lists_exactly_the_operations_that_exist():
    section = MANUAL.split("\n## Operations")[1].split("\n## ")[0]
    cells = re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
    assert sorted(re.findall(r"`(\w+)`", "".join(cells))) == sorted(_core.ir.operations())
