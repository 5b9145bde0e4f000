"""The vendor's estimate of time. Here such a run computes values, as every other does."""

import contextlib
import functools
import json
import os
from collections.abc import Sequence

from tileprobe import _core
from tileprobe.pypto import config
from tileprobe.pypto.enums import RunMode
from tileprobe.pypto.runtime import run_last
from tileprobe.pypto.tensor import Tensor

_NO_ESTIMATE = {"traceEvents": [], "otherData": {"note": "tileprobe computes values, and estimates no times"}}


def _cost_model_run_once_data_from_host(inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> None:
    run_last([*inputs, *outputs])


def leave_timeline() -> None:
    """After a kernel in SIM mode, scripts open the estimated timeline. Ours is valid, empty, and says why."""
    is_verified = config.get_verify_options()["enable_pass_verify"]  # Then its own folder must be the newest.
    if config.get_options("runtime")["run_mode"] == RunMode.SIM and not is_verified:
        _write_once(os.getpid(), os.getcwd())


@functools.cache
def _write_once(process: int, working_folder: str) -> None:
    folder = os.path.join(os.fsdecode(_core.new_output_path()), "CostModelSimulationOutput")
    with contextlib.suppress(OSError, _core.InputError):  # Nothing is lost with it, so the kernel still runs.
        os.makedirs(folder)
        _core.write_file(os.path.join(folder, "merged_swimlane.json"), json.dumps(_NO_ESTIMATE))
