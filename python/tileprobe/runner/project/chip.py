"""Refuses a project that is built for other chips only."""

import os
import re

from tileprobe import _core
from tileprobe.runner.project.files import read_text

SETTING = "CMAKE_ASC_ARCHITECTURES"
OURS = "dav-2201"


def require_ours(folder: str, defines: dict[str, str]) -> None:
    lists = os.path.join(folder, "CMakeLists.txt")
    text = defines.get(SETTING) or (read_text(lists) if os.path.isfile(lists) else "")
    named = sorted(set(re.findall(r"\bdav-\d{4}\b", text)))
    if named and OURS not in named:
        raise _core.InputError(
            f"the project is built for {' and '.join(named)}, and Ascend C is simulated only for {OURS} "
            f"(Atlas A2 and A3); if it is meant for those too, say -D {SETTING}={OURS}"
        )
