"""What an experiment may change in every launch of a process."""

import re

import numpy as np
import pytest
from ub_image import KERNELS, compiled, f32

from tileprobe import _core

RACE = 1 + next(n for n, line in enumerate((KERNELS / "taped.asc").read_text().splitlines()) if "The race." in line)


@pytest.mark.parametrize(
    ("intervention", "last_core", "races"),
    [
        ({}, 2, {"pipes", "cores"}),
        ({"one_block": True}, 0, {"pipes"}),
        ({"cores_in_series": True}, 2, {"pipes"}),
        ({"cores_in_series": True, "reverse_cores": True}, 0, {"pipes"}),
        ({"barriers": True}, 2, {"cores"}),
        ({"barriers": [("taped.asc", RACE)]}, 2, {"cores"}),
        ({"barriers": [("taped.asc", RACE - 1)]}, 2, {"pipes", "cores"}),
    ],
)
def test_an_intervention_removes_only_the_race_that_it_orders(capfd, intervention, last_core, races):
    z = np.full(8, -1, f32)
    _core.intervene(**intervention)
    try:
        compiled("taped").racing[3](z)
    finally:
        _core.intervene()
    warnings = capfd.readouterr().err
    signs = {"pipes": "nothing makes DataCopy wait", "cores": r"core \d writes"}
    assert {race for race, sign in signs.items() if re.search(sign, warnings)} == races
    assert z[0] == last_core
