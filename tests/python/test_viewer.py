"""The HTML page, driven in Chromium as a reader would."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from compiler import vendor_graphs as vendor
from playwright.sync_api import expect, sync_playwright

from tileprobe import cli as command_line

ROOT = Path(__file__).resolve().parents[2]
LEAF = "_LEAF_program_id_00_12"
MARKUP = "</script><b id=loose>中文</b><!--"
MAP_MARGINS = (52, 20)

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium") or "chromium")


@pytest.fixture
def visit(browser, tmp_path, monkeypatch):
    """`visit("view", path)` runs a command and opens its page. Without words, it opens page.html as it is."""
    monkeypatch.chdir(tmp_path)
    file = tmp_path / "page.html"
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    trouble = []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error.stack))
    page.on("request", lambda request: request.url == file.as_uri() or trouble.append(request.url))

    def open_page(*words):
        if words:
            assert command_line.main([*map(str, words), "--out" if words[0] == "view" else "--html", str(file)]) != 2
        page.goto(file.as_uri())
        assert not trouble
        return page

    yield open_page
    settle(page)
    page.close()
    assert not trouble


def settle(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def fact(page, name):
    return page.locator(f"aside dt:text-is('{name}') + dd").first


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def click_element(page, shape, row, column):
    box = page.locator("canvas.map").first.bounding_box()
    left, top = MAP_MARGINS
    x, y = (column + 0.5) / shape[1] * (box["width"] - left), (row + 0.5) / shape[0] * (box["height"] - top)
    page.locator("canvas.map").first.click(position={"x": left + x, "y": top + y})


def write_json(path, content):
    Path(path).write_text(json.dumps(content))
    return path


def test_a_failed_test_shows_its_line_and_who_wrote_each_element(visit, cli, tmp_path):
    shutil.copytree(ROOT / "examples/row_softmax", tmp_path, dirs_exist_ok=True)
    report = cli("debug", "test.py", "--html", "page.html").report
    page = visit()
    source = (tmp_path / "kernel.cpp").read_text().splitlines()
    expect(page.locator(".report > :first-child strong")).to_have_text("bug")
    expect(page.locator(".line.primary").first).to_contain_text(source[report["findings"][0]["location"]["line"] - 1])

    x = np.random.default_rng(0).standard_normal((16, 100)).astype(np.float32)
    click_element(page, x.shape, 9, 37)
    expect(page.locator("aside h4")).to_contain_text("[9, 37]")
    assert float(fact(page, "golden").inner_text()) == pytest.approx(np.exp(x[9, 37]) / np.exp(x[9]).sum(), rel=1e-5)
    store = report["comparisons"][0]["provenance"]["store"]["line"]
    expect(fact(page, "line")).to_contain_text(f"kernel.cpp:{store}{source[store - 1].strip()}")
    cores = []
    for row in range(16):
        click_element(page, x.shape, row, 5)
        cores.append(fact(page, "core").inner_text())
    assert sorted(cores) == sorted("0123" * 4)
    page.keyboard.press("+")
    page.keyboard.press("ArrowUp")
    expect(page.locator("aside h4")).to_contain_text("[14, 5]")


def test_a_race_is_drawn_on_its_pipes(visit, cli):
    cli("debug", ROOT / "examples/missing_sync/main.asc", "--html", "page.html")
    race = visit().locator("svg.race").first
    expect(race).to_contain_text(re.compile(r"pipe MTE2.*writes.*pipe V.*reads"))


def test_one_wrong_element_among_a_million_is_seen_and_clicked(visit):
    golden = np.ones((1024, 1024), np.float32)
    actual = golden.copy()
    actual[700, 333], actual[1023, 1023] = 1.5, np.nan
    actual[0, :7] = np.nextafter(golden[0, :7], 2)
    np.save("actual.npy", actual)
    np.save("golden.npy", golden)
    page = visit("compare", "actual.npy", "golden.npy", "--json", "report.json")
    bars = page.locator(".histogram rect title").all_text_contents()
    assert bars == [
        "0 ULP: 1,048,567 matching elements",
        "≤1 ULP: 7 matching elements",
        "≤4M ULP: 1 wrong element",
        "NaN, ∞ ULP: 1 wrong element",
    ]
    click_element(page, golden.shape, 0, 500)
    settle(page)
    colours = page.locator("canvas.map").evaluate("""(canvas) => {
        const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
        return [...new Set(new Uint32Array(pixels.buffer))]; }""")
    assert {0xFF3322C5, 0xFFED3A7C} <= set(colours)  # Of the largest error and of a NaN, as ABGR.
    click_element(page, golden.shape, 702, 331)
    expect(page.locator("aside h4")).to_contain_text("[700, 333] wrong")
    expect(fact(page, "actual")).to_have_text("1.5")
    page.keyboard.press("n")
    expect(fact(page, "actual")).to_have_text("NaN")

    page = visit("view", "report.json")
    press(page, "Next wrong")
    expect(fact(page, "its cell")).to_have_text("1 wrong element")


@pytest.mark.parametrize("shape", [(), (1,), (1000,), (3, 2), (5, 7, 9), (2, 70001), (70001, 8)])
def test_every_wrong_element_of_any_shape_is_visited(visit, shape):
    golden = np.arange(np.prod(shape, dtype=int), dtype=np.int32).reshape(shape)
    wrong = np.unique(np.random.default_rng(1).integers(golden.size, size=4))
    actual = golden.copy()
    actual.flat[wrong] = -1
    np.save("actual.npy", actual)
    np.save("golden.npy", golden)
    page = visit("compare", "actual.npy", "golden.npy")
    page.locator("canvas.map").focus()
    for flat in wrong:
        index = [int(each) for each in np.unravel_index(flat, shape)]
        expect(page.locator("aside h4")).to_contain_text(f"{index} wrong")
        expect(fact(page, "golden")).to_have_text(str(flat))
        page.keyboard.press("n")


def test_the_users_text_stays_text_in_any_encoding(visit):
    name = "核 <b id=loose>.cpp"
    Path(name).write_bytes(f"int a;\r\nadd(); // 求和 {MARKUP}\r\n".encode("gbk"))
    finding = {"cause": "formula", "message": MARKUP, "label": MARKUP, "location": {"file": name, "line": 2}}
    rows = [{"actual": f"layer{i}", "result": "same", "output_error": 10.0 ** (i - 6)} for i in range(5)]
    report = {
        "schema": 1,
        "verdict": "bug",
        "summary": MARKUP,
        "findings": [finding | {"patch": f"--- a\n+++ b\n@@ -1 +1 @@\n-add();\n+{MARKUP}\n"}],
        "suppressed": [finding | {"message": "silenced"}],
        "experiments": [{"name": "A", "change": MARKUP, "result": "passes"}],
        "network": {"first_wrong": 3, "operators": rows},
    }
    page = visit("view", write_json("report.json", report))
    expect(page.locator("h1")).to_have_text(MARKUP)
    assert page.locator(".line.primary").first.text_content() == f"2add(); // 求和 {MARKUP}"
    expect(page.locator(".source figcaption").first).to_contain_text(name)
    expect(page.locator(".line.added")).to_have_text(f"+{MARKUP}")
    expect(page.get_by_role("cell", name=MARKUP)).to_be_visible()
    expect(page.locator(".growth .alarm")).to_have_text("first wrong: layer3")
    expect(page.locator("h2:text('Suppressed') + section")).to_contain_text("silenced")
    expect(page.locator("#loose")).to_have_count(0)

    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 19, 26)")
    press(page, "◐ Theme")
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 248)")


def test_a_call_opens_its_block_graph_with_its_buffers(visit, tmp_path):
    stages = vendor.stages()
    stages["OoOSchedule"]["_ROOT"]["graphtype"] = 2
    Path("kernel.py").write_text("".join(f"step({line})\n" for line in range(1, 20)))
    page = visit("view", vendor.write(tmp_path / "output", stages, vendor.program()))
    page.get_by_label("Pass").select_option(label="04 OoOSchedule")
    page.get_by_label("Function").select_option(label="Execute Graph: root_11")
    page.locator(".node.call").dblclick()
    expect(page.locator(".kind")).to_have_text("Block Graph")

    page.keyboard.press("/")
    page.keyboard.type("muls")
    expect(page.locator(".node.found")).to_have_count(2)
    page.keyboard.press("Enter")
    expect(fact(page, "source")).to_have_text("kernel.py:14step(14)")
    page.locator(".drawing").press("ArrowDown")
    for name, value in {"shape": "[8, 16]", "dtype": "FP32", "asis": "UB", "tobe": "UB"}.items():
        expect(fact(page, name)).to_have_text(value)

    press(page, "Buffers")
    expect(page.locator(".buffer")).to_have_count(10)
    page.get_by_label("tensor 20: bytes 10240 to 10751, operations 0 to 5").click()
    expect(page.locator("aside h3")).to_contain_text("tensor 20")
    press(page, "← Back")
    expect(page.locator(".kind")).to_have_text("Execute Graph")


def test_a_wrong_pass_shows_its_change_and_its_first_wrong_node(visit, tmp_path):
    stages = vendor.stages()
    (planted,) = (each for each in stages["InferDynShape"][""]["operations"] if each["opcode"] == "PAIRMAX")
    planted["opcode"] = "PAIRMIN"
    page = visit("bisect", vendor.write(tmp_path / "output", stages, vendor.program()))
    expect(page.locator(".growth .alarm")).to_have_text("first wrong: InferDynShape")
    assert re.search(r"InferDynShape: \d", " ".join(page.locator(".growth .wrong title").all_text_contents()))
    press(page, "Show the first wrong node")
    expect(page.locator(".node.wrong.changed")).to_contain_text("PAIRMIN")
    expect(page.locator(".changes")).to_contain_text("0 added 0 removed 2 changed")  # With the node that reads it.
    expect(fact(page, "opcode")).to_have_text("PAIRMAX PAIRMIN")
    press(page, "Before")
    expect(page.locator(".node.chosen")).to_contain_text("PAIRMAX")


OWN_PASS = """
import pypto
import torch
from tileprobe import passes

def add_in_place_of_sub(graph):
    graph.nodes("sub")[0].operation = "add"

@pypto.jit(debug_options={"compile_debug_mode": 1, "runtime_debug_mode": 1})
def kernel(x: pypto.Tensor(), y: pypto.Tensor()):
    pypto.set_vec_tile_shapes(4, 8)
    for row in pypto.loop(0, 8, 4):
        tile = pypto.view(x, [4, 8], [row, 0])
        pypto.assemble(tile * tile - tile, [row, 0], y)

passes.insert(add_in_place_of_sub, after="ExpandFunction")
kernel(torch.full((8, 8), 3.0), torch.zeros(8, 8))
"""


def test_our_own_graphs_and_swimlane_open_with_the_wrong_node(visit, cli, tmp_path):
    Path("kernel.py").write_text(OWN_PASS)
    assert cli("debug", "kernel.py", "--json", "report.json").report["verdict"] == "bug"
    page = visit("view", "report.json", "output")
    expect(page.locator(".problems")).to_have_count(0)
    press(page, "Show the first wrong node")
    expect(page.locator(".kind")).to_have_text("Tile Graph")
    expect(page.locator(".node.wrong.changed")).to_contain_text("ADD")
    expect(fact(page, "source")).to_contain_text("kernel.py:14")
    press(page, "Swimlane")
    expect(page.locator("aside h3")).to_contain_text("2 tasks")


def test_raw_timings_take_their_dependencies_from_the_topology_beside_them(visit):
    tasks = [{"seqNo": seq, "taskId": task, "execStart": 10 * seq + task, "execEnd": 10 * seq + task + 1}
             for seq in (0, 1) for task in (0, 1, 2)]  # fmt: skip
    header = (
        "seqNo,taskId,rootIndex,rootHash,opmagic,leafIndex,leafHash,coreType,psgId,wrapId,staticSuccCount,successors"
    )
    rows = ["0,0,0,1,2,0,3,0,0,-1,2,1,2", "0,1,0,1,2,0,3,0,0,-1,0", "", "1,1,0,1,2,0,3,0,0,-1,1,2"]
    rows += [f"{seq},{task},0,1,2,0,3,0,0,-1,0" for seq, task in [(0, 2), (1, 0), (1, 2)]]
    Path("dyn_topo.txt").write_bytes("\r\n".join([header, *rows]).encode("utf-8-sig"))
    page = visit("view", write_json("timings.json", [{"blockIdx": 0, "coreType": "AIV", "tasks": tasks}]))
    expect(fact(page, "dependencies")).to_have_text("3")


NARROW_SUM = """
import numpy as np
import pypto
import torch
@pypto.jit
def kernel(x: pypto.Tensor(), y: pypto.Tensor()):
    pypto.set_vec_tile_shapes(8, 32)
    doubled = x * 2.0
    narrow = pypto.cast(doubled, pypto.DT_FP16)
    y[:] = pypto.cast(narrow, pypto.DT_FP32) * 0.5

x = torch.from_numpy(np.random.default_rng(0).uniform(1, 2, (4, 32))).float()
y = torch.zeros_like(x)
kernel(x, y)
torch.testing.assert_close(y, x, rtol=1e-9, atol=0)
"""


def test_the_error_grows_at_the_op_that_rounds(visit, cli):
    Path("kernel.py").write_text(NARROW_SUM)
    growth = cli("debug", "kernel.py", "--html", "page.html").report["comparisons"][0]["growth"]
    x = np.random.default_rng(0).uniform(1, 2, (4, 32)).astype(np.float32).astype(np.float64)
    lost = pytest.approx(np.linalg.norm(x.astype(np.float16) - x) / np.linalg.norm(x), rel=0.02)
    assert [(op["location"]["line"], op["error"]) for op in growth] == [
        (8, 0), (9, lost), (10, lost), (10, lost), (15, lost)
    ]  # fmt: skip
    expect(visit().locator(".growth .alarm")).to_contain_text("the finding: 9: cast")


def test_a_huge_graph_is_folded_and_any_node_is_found(visit):
    function = vendor.Function()
    last = function.tensor(0, [8, 8])
    for magic in range(1, 5000):
        last = function.add(MARKUP if magic == 3210 else "EXP", [last], function.tensor(magic, [8, 8]))
    page = visit("view", write_json("graph.json", {"functions": [function.json]}))
    expect(page.locator(".node.fold")).to_have_count(25)
    page.get_by_label("Search nodes").fill("中文")
    expect(page.locator(".node.fold.found")).to_have_count(1)
    page.keyboard.press("Enter")
    expect(page.locator("aside h3")).to_have_text(MARKUP)
    expect(page.locator(".node.chosen")).to_be_in_viewport()
    page.locator(".drawing").press("Backspace")
    expect(page.locator(".node.fold.chosen.found")).to_be_in_viewport()


def test_the_swimlane_follows_dependencies(visit):
    events = [
        {"ph": "M", "name": "thread_name", "pid": 1, "tid": 1, "args": {"name": "AIV_20"}},
        {"ph": "M", "name": "thread_name", "pid": 1, "tid": 2, "args": {"name": "AIC_0"}},
        {"ph": "X", "name": MARKUP, "pid": 1, "tid": 1, "ts": 15, "dur": 2.5, "args": {"taskId": 8}},
        {"ph": "X", "name": "matmul", "pid": 1, "tid": 2, "ts": 10, "dur": 4, "args": {"taskId": 7}},
        {"ph": "s", "id": 1, "pid": 1, "tid": 2, "ts": 13.9},
        {"ph": "f", "bp": "e", "id": 1, "pid": 1, "tid": 1, "ts": 15},
    ]
    page = visit("view", write_json("merged_swimlane.json", {"traceEvents": events}))
    expect(page.locator("aside h3")).to_have_text("2 tasks in 7.5 µs")
    page.locator("canvas").click(position={"x": 200, "y": 40})
    expect(fact(page, "core")).to_have_text("AIC_0")
    fact(page, "holds up").get_by_role("button").click()
    expect(page.locator("aside h3")).to_have_text(MARKUP)
    page.get_by_label("Search tasks").fill("taskid 7")
    page.keyboard.press("Enter")
    page.locator("canvas").press("ArrowDown")
    expect(fact(page, "duration")).to_have_text("2.5 µs")


def test_the_vendors_own_files_open(visit, shared):
    folder = shared / "data/pypto"
    page = visit("view", folder)
    expect(page.locator(".problems")).to_have_count(0)
    kinds = {"_program": "Execute", "expand_function": "Tensor", "merge_view_assemble": "Tile", "topo": "Execute"}
    for name, kind in kinds.items():
        page.get_by_label("Body or file").select_option(label=f"{name}.json")
        expect(page.locator(".kind")).to_have_text(f"{kind} Graph")
    page.get_by_label("Body or file").select_option(label="remove_alloc.json")
    page.locator(".node.call").first.dblclick()
    expect(page.locator(".kind")).to_have_text("Block Graph")
    press(page, "Swimlane")
    expect(page.locator("aside h3")).to_contain_text("28 tasks")
    page.get_by_label("Trace").select_option(index=1)
    expect(page.locator("aside h3")).to_contain_text("233 tasks")
    assert int(fact(page, "dependencies").inner_text()) > 0


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is no graph, report or trace"),
        (b"\x93NUMPY", "is no graph, report or trace"),
        (b'{"name": "package"}', "is no graph, report or trace"),
        (b'{"verdict": "bug", "summ', "line 1"),
        (b'{"traceEvents": []}', "without any task"),
        (b'{"functions": [{"func_magicname": 3}]}', "line 1"),
        (b"[" * 100_000, "64"),
        ('{"verdict": "bug"}'.encode("utf-16"), "UTF-16"),
    ],
    ids=range(8),
)
def test_other_files_are_refused_by_name(tmp_path, capfd, content, cause):
    (tmp_path / "mine.json").write_bytes(content)
    (tmp_path / "page.html").write_text("old")
    for path in (tmp_path / "mine.json", tmp_path):
        assert command_line.main(["view", str(path), "--out", str(tmp_path / "page.html")]) == 2
    of_file, of_folder = capfd.readouterr().err.splitlines()
    assert "mine.json" in of_file and cause in of_file and str(tmp_path) in of_folder
    assert command_line.main(["view", str(tmp_path), "--out", str(tmp_path / "mine.json")]) == 2
    assert (tmp_path / "page.html").read_text() == "old" and (tmp_path / "mine.json").read_bytes() == content
