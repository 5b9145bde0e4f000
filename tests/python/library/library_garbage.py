"""A user's test in which each call gets an `x` that nothing has written."""

import sys

import numpy as np
from library_cases import CASES

from tileprobe import ascendc

module = ascendc.compile(sys.argv[1])
for case in filter(lambda case: case.maps_x(), CASES):
    tensors = case.tensors() | {"x": None}
    getattr(module, case.name)[1](*tensors.values())
    for name, expected in case.expected().items():
        np.allclose(tensors[name], np.ravel(expected).astype(tensors[name].dtype), rtol=0.02, atol=0.02)
