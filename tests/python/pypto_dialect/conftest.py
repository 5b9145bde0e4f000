import pytest

import tileprobe.pypto as pypto


@pytest.fixture
def ascend_950(monkeypatch):
    monkeypatch.setattr(pypto.platform, "npuarch", "DAV_3510")
