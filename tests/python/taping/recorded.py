"""Starts a recording, and runs each check of `habits.py` on a tape of its own."""

import habits

from tileprobe.base import poison
from tileprobe.runner import taping
from tileprobe.runner.hooks import vendor

vendor.install()
poison.install()
for name, check in vars(habits).items():
    if name.startswith("check_"):
        taping.install()
        check()
print("done")
