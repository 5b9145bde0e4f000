"""What `debug` says of bad indices, and of padding that indices pick or avoid."""

SCRIPT = """
import pypto
import torch


@pypto.jit
def select(table: pypto.Tensor(), rows: pypto.Tensor(), out: pypto.Tensor()):
    pypto.set_vec_tile_shapes(8, 8)
    out[:] = pypto.index_select(table[0:4, 0:8], 0, rows)  # cut


@pypto.jit
def update(cache: pypto.Tensor(), slots: pypto.Tensor(), rows: pypto.Tensor()):
    pypto.set_vec_tile_shapes(8, 8)
    pypto.scatter_update(cache, -2, slots, rows)  # beyond


@pypto.jit
def pick(table: pypto.Tensor(), places: pypto.Tensor(), out: pypto.Tensor()):
    pypto.set_vec_tile_shapes(8, 8)
    out[:] = pypto.gather(pypto.view(table, [8, 8], [0, 0], valid_shape=[8, 5]), 1, places)  # padding


table = torch.arange(64.0).reshape(8, 8)
"""


def debug(cli, tmp_path, calls):
    (tmp_path / "kernel.py").write_text(SCRIPT + calls)
    return cli("debug", "kernel.py", "--no-patch", "--no-experiments").report


def line_of(mark):
    return next(number for number, line in enumerate(SCRIPT.splitlines(), 1) if line.endswith(f"# {mark}"))


def test_an_index_outside_its_axis_is_found_and_does_no_harm(cli, tmp_path):
    report = debug(
        cli,
        tmp_path,
        """
select(table, torch.tensor([1, 3, 6]), torch.empty(3, 8))
guarded = torch.zeros(5, 8)
update(guarded[:4], torch.tensor([[-1, 4, 2]]), torch.ones(3, 8))
open("rows", "w").write(str(guarded[:, 0].tolist()))
""",
    )
    cut, beyond = sorted(report["findings"], key=lambda finding: finding["location"]["line"])
    for finding, mark, words in ((cut, "cut", "index 6"), (beyond, "beyond", "index 4")):
        assert (finding["cause"], finding["evidence"]["check"]) == ("out-of-bounds", "index-out-of-range")
        assert finding["location"]["line"] == line_of(mark)
        assert f"{words} lies outside the extent 4 of axis 0" in finding["message"]
    assert (tmp_path / "rows").read_text() == "[0.0, 0.0, 1.0, 0.0, 0.0]"


def test_only_what_is_picked_carries_taint(cli, tmp_path):
    report = debug(
        cli,
        tmp_path,
        """
cache, out = torch.empty(4, 8), torch.empty(2, 8)
update(cache, torch.tensor([[3, 0]]), table[:2])
select(cache, torch.tensor([3, 0]), out)
assert torch.allclose(out, table[:2])

places, out = torch.full([8, 2], 6), torch.empty(8, 2)
pick(table, places, out)
assert torch.allclose(out, table.gather(1, places))
""",
    )
    assert [(finding["cause"], finding["location"]["line"]) for finding in report["findings"]] == [
        ("padding", line_of("padding"))
    ]
