"""Random programs give the same bits on the interpreter, after every pass and on the machine.

TILEPROBE_TEST_PROGRAMS sets how many there are.
"""

import os

import pytest
import torch
from programs import Program

import tileprobe.pypto as pypto
from tileprobe import _core, passes

SEEDS = range(int(os.environ.get("TILEPROBE_TEST_PROGRAMS", "200")))
BATCH = 25


def use_device(soc="", seed=0):
    _core.configure_device(soc, auto_sync=True, seed=seed, timeout=0, keep_history=False)
    pypto.platform.npuarch = _core.chip()[1]


@pytest.fixture(autouse=True)
def usual_device_afterwards():
    yield
    use_device()


def check(program, folder, capfd):
    """The seed also picks the schedule, the garbage and the chip."""
    use_device("Ascend950" if program.seed % 5 == 4 else "", program.seed)
    kernel = pypto.frontend.jit(program.kernel(folder))
    interpreted, on_machine = program.tensors(), program.tensors()
    kernel(*interpreted)
    with passes.options(verify=True):
        kernel(*on_machine)
    assert capfd.readouterr().err == ""  # A hazard, or a stage that could not be verified, is a warning.
    for name, expected, actual in zip(program.parameters, interpreted, on_machine, strict=True):
        assert torch.equal(expected.view(torch.uint8), actual.view(torch.uint8)), name


@pytest.mark.parametrize("first", SEEDS[::BATCH])
def test_every_route_gives_the_same_bits(first, tmp_path, capfd):
    for seed in SEEDS[first : first + BATCH]:
        program = Program(seed)
        try:
            check(program, tmp_path, capfd)
        except Exception as error:
            raise AssertionError(f"Program({seed}):\n{program.source}") from error


def test_the_programs_write_in_place_and_gather_in_both_ways():
    sources = "".join(Program(seed).source for seed in range(200))
    for call in ("scatter_update", "index_put_", "index_add_", "atomic_add", "gather_in_ub", "gather_in_l1"):
        assert sources.count(f".{call}(") >= 5, call
