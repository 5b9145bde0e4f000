"""The size of the page for a large failure, and how soon a large graph can be used."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import Figure
from playwright.sync_api import sync_playwright

SHAPE = (4096, 4096)
FIVE_MB_IN_MIB = 5e6 / 2**20
# Milliseconds from the start of the navigation until the nodes have been painted.
PAINTED = """new Promise((done) => addEventListener("load", () =>
    requestAnimationFrame(() => setTimeout(() => done(document.querySelector(".node") && performance.now())))))"""


def tileprobe(*words: object) -> None:
    done = subprocess.run([sys.executable, "-m", "tileprobe", *map(str, words)], capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr


def bench_page_size() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        actual, golden, page = (Path(folder, name) for name in ("actual.npy", "golden.npy", "page.html"))
        for seed, file in enumerate((actual, golden)):
            np.save(file, np.random.default_rng(seed).standard_normal(SHAPE, np.float32))
        tileprobe("compare", actual, golden, "--html", page)
        yield Figure("the page for 16 M wrong elements", page.stat().st_size / 2**20, unit="MiB", under=FIVE_MB_IN_MIB)


def tile_graph(nodes: int) -> dict:
    """Half of the nodes are operations, each of which reads two of the 16 tiles before it."""
    count, generator = nodes // 2, np.random.default_rng(0)
    operations = [
        {
            "opcode": ("ADD", "MUL", "SUB")[magic % 3],
            "opmagic": 10000 + magic,
            "ioperands": generator.integers(max(magic - 16, 0), magic, 2).tolist() if magic else [],
            "ooperands": [magic],
            "file": "kernel.py",
            "line": 1 + magic % 40,
        }
        for magic in range(count)
    ]
    function = {
        "func_magicname": "body",
        "graphtype": 1,
        "rawtensors": [{"rawmagic": 0, "datatype": 7, "rawshape": [16 * count, 64]}],
        "tensors": [{"magic": i, "rawtensor": 0, "shape": [16, 64], "offset": [16 * i, 0]} for i in range(count)],
        "operations": operations,
    }
    return {"functions": [function]}


def bench_large_graph() -> Iterator[Figure]:
    times: dict[int, list[float]] = {200: [], 20_000: []}
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        for nodes in times:
            Path(folder, "graph.json").write_text(json.dumps(tile_graph(nodes)))
            tileprobe("view", Path(folder, "graph.json"), "--out", Path(folder, f"{nodes}.html"))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for nodes in list(times) * 5:
            page = browser.new_page()
            page.add_init_script(f"window.painted = {PAINTED}")
            page.goto(Path(folder, f"{nodes}.html").as_uri())
            times[nodes].append(page.evaluate("window.painted") / 1000)
            page.close()
    yield Figure("opening a graph of 20,000 nodes", min(times[20_000]), "200 nodes", min(times[200]), within_times=3)
