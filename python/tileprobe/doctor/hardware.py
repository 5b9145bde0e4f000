"""Reports the vendor's software, where it is installed. The simulator needs none of it."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from tileprobe.doctor.check import Check
from tileprobe.doctor.host import version_of

_HOMES = ("/usr/local/Ascend/cann", "/usr/local/Ascend/ascend-toolkit/latest", "~/Ascend/ascend-toolkit/latest")
_VERSION_FILES = ("version.info", "*/ascend_toolkit_install.info", "compiler/version.info")
_SECONDS = 20
_SELF_TEST = """\
for the self-test, run: asys health
for a stress test of device 0, which can take long: asys diagnose -r=stress_detect -d=0"""


def checks() -> Iterator[Check]:
    named = [os.environ.get(variable) for variable in ("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME")]
    home = next((path for each in (*named, *_HOMES) if each and os.path.isdir(path := os.path.expanduser(each))), None)
    smi, asys = shutil.which("npu-smi"), shutil.which("asys")
    if home:
        packages = "".join(f"; {name} {version}" for name in ("torch_npu", "pypto") if (version := version_of(name)))
        yield Check("CANN", "ok", f"{_version_in(Path(home))} in {home}{packages}")
    if smi:
        yield _devices(smi)
    if asys:
        yield Check("hardware", "skipped", f"not checked; asys is at {asys}", _SELF_TEST)
    elif home or smi:
        yield Check("hardware", "skipped", "not checked; load CANN's set_env.sh to get asys", _SELF_TEST)
    else:
        yield Check("hardware", "skipped", "not checked: there is no CANN, npu-smi or asys here")


def _version_in(home: Path) -> str:
    for path in (path for pattern in _VERSION_FILES for path in sorted(home.glob(pattern))):
        if os.access(path, os.R_OK) and (found := re.search(r"(?im)^version=(\S+)", path.read_text(errors="replace"))):
            return found[1]
    return "an unknown version"


def _devices(smi: str) -> Check:
    try:
        done = subprocess.run([smi, "info"], capture_output=True, text=True, errors="replace", timeout=_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        return Check("npu-smi", "warning", str(error))
    return Check("npu-smi", "warning" if done.returncode else "ok", (done.stdout + done.stderr).strip() or smi)
