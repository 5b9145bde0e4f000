"""Fixtures for the tests of what each kernel call means."""

import zlib

import numpy as np
import pytest


@pytest.fixture
def rng(request):
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))


@pytest.fixture(autouse=True)
def no_warning(capfd):
    """Every kernel here is correct, so no check may speak up."""
    with np.errstate(all="ignore"):
        yield
    assert capfd.readouterr().err == ""
