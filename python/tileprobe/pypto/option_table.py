"""The options that exist, their defaults, and the values that they take."""

import copy
import enum
import numbers
import re
from collections.abc import Callable
from typing import Any

from tileprobe.pypto.error import WRONG_TYPE, WRONG_VALUE, rejected

_VERIFIED_PASSES = "ExpandFunction ProcessAtomic L1CopyInReuseMerge InferDynShape PreGraphProcess InferParamIndex"
_TOLERANCE = [1e-3, 1e-3]

_DEFAULTS: dict[str, dict[str, Any]] = {
    "pass": {
        "vec_nbuffer_setting": {},
        "cube_l1_reuse_setting": {},
        "cube_nbuffer_setting": {-1: 1},
        "sg_set_scope": (-1, False, False),
        "sg_set_ooo_scope": -1,
        "sg_set_tunevf_mode": 0,
        "ooo_sched_mode": "",
        "auto_mix_partition": 0,
        "enable_slice": False,
    },
    "runtime": {
        "run_mode": 0,
        "device_sched_mode": 0,
        "device_sched_parallelism": 1,
        "stitch_function_max_num": 128,
        "max_workspace_kb": 0,
        "valid_shape_optimize": 0,
        "ready_on_host_tensors": [],
        "launch_sched_aicpu_num": 7,
        "launch_early_mode": 0,
    },
    "host": {
        "compile_stage": 0,
        "compile_monitor_enable": 1,
        "compile_timeout": 600,
        "compile_timeout_stage": 0,
        "compile_monitor_print_interval": 60,
    },
    "codegen": {"support_dynamic_aligned": False, "soc_version": "", "enable_pmu_trace": False, "vf_options": ""},
    "verify": {
        "enable_pass_verify": False,
        "pass_verify_save_tensor": False,
        "pass_verify_save_tensor_dir": "",
        "pass_verify_pass_filter": [*_VERIFIED_PASSES.split(), "CodegenPreproc"],
        "pass_verify_error_tol": _TOLERANCE,
    },
    "debug": {"compile_debug_mode": 0, "runtime_debug_mode": 0, "dump_pass_graph": []},
    "operation": {"combine_axis": True},
    "print": {"edgeitems": 3, "precision": 4, "threshold": 1000, "linewidth": 80},
}

# These only steer the vendor's scheduling, and their keys differ from release to release.
_OPEN_GROUPS = ("pass", "runtime", "host", "codegen")


def _one_of(*choices: object) -> Callable[[Any], Any]:
    def check(value: Any) -> Any:
        if value not in choices:
            raise ValueError(f"one of {', '.join(map(repr, choices))}")
        return value

    return check


def _ooo_scope(value: int) -> int:
    if value != -1 and not 1 <= value <= 100_000:
        raise ValueError("-1, or from 1 to 100000")
    return value


def _scope(value: Any) -> tuple[int, bool, bool]:
    parts = (value, False, False) if isinstance(value, int) else tuple(value)
    if [type(part) for part in parts] != [int, bool, bool] or not -1 <= parts[0] < 2**31:
        raise ValueError("a scope number from -1 up, alone or with two bools")
    return parts


def _merge_counts(value: Any) -> dict[Any, Any]:
    counts = dict(value)
    by_function = any(isinstance(key, str) and re.fullmatch(r"func\d+_\d+|DEFAULT", key) for key in counts)
    if by_function and any(isinstance(key, int) for key in counts):
        raise ValueError("a dict whose keys are all numbers, or all names of functions")
    return counts


_CHECKS: dict[str, Callable[[Any], Any]] = {
    "vec_nbuffer_setting": _merge_counts,
    "cube_l1_reuse_setting": _merge_counts,
    "cube_nbuffer_setting": _merge_counts,
    "sg_set_scope": _scope,
    "sg_set_ooo_scope": _ooo_scope,
    "sg_set_tunevf_mode": _one_of(0, 1, 2),
    "ooo_sched_mode": _one_of("", "GAPMIN", "HLF"),
    "enable_slice": _one_of(False, True),
    "run_mode": _one_of(0, 1),
    "pass_verify_error_tol": lambda value: [float(part) for part in value] if len(value) == 2 else _TOLERANCE,
}


def _check_type(value: object, default: object) -> None:
    """An option takes what is of its default's kind."""
    for kind in (numbers.Integral, str, dict, list):
        if isinstance(default, kind) and not isinstance(value, (list, tuple) if kind is list else kind):
            raise TypeError


def defaults(group: str) -> dict[str, Any]:
    return copy.deepcopy(_DEFAULTS[group])


def checked(group: str, entries: dict[str, Any]) -> dict[str, Any]:
    """The entries that are not None, by their full names."""
    if group not in _DEFAULTS:
        raise rejected(WRONG_TYPE, f"there is no group of options named {group}_options")
    found = {}
    for key, given in entries.items():
        if key not in _DEFAULTS[group] and group not in _OPEN_GROUPS:
            raise rejected(WRONG_TYPE, f"{group}_options has no {key!r}; it has {', '.join(_DEFAULTS[group])}")
        if given is None:
            continue
        value = given.value if isinstance(given, enum.Enum) else given
        try:
            _check_type(value, _DEFAULTS[group].get(key))
            found[f"{group}.{key}"] = _CHECKS[key](value) if key in _CHECKS else value
        except TypeError:
            raise rejected(WRONG_TYPE, f"the option {key} cannot be a {type(given).__name__}") from None
        except ValueError as wanted:
            raise rejected(WRONG_VALUE, f"the option {key} must be {wanted}, not {given!r}") from None
    return found
