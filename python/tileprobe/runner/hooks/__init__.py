"""What the worker changes in the libraries that a test uses. A library is changed if and when the test imports it."""

import os

from tileprobe import _core, _route
from tileprobe.base import poison
from tileprobe.base.patching import on_import
from tileprobe.runner.hooks import comparisons, frameworks, seeds, vendor
from tileprobe.runner.job import Job
from tileprobe.runner.recorder import Recorder
from tileprobe.runner.witness import Witness

_CHILDS_SOC = "TILEPROBE_CHILD_SOC"
_CHILDS_PADDING = "TILEPROBE_CHILD_PADDING"
_CHILDS_ROUTE = "TILEPROBE_CHILD_ROUTE"


def install(witness: Witness, job: Job, is_trial: bool = False) -> None:
    vendor.install()  # First, so that the other hooks wrap the device's and see the user as their caller.
    share_with_children(job)
    _core.padding.choose(job.padding == "read")
    _choose_route(witness, job, is_trial)
    seeds.install(job.seed)
    poison.install()
    frameworks.install(witness)
    if isinstance(witness, Recorder):
        comparisons.install(witness)
        on_import("tileprobe.pypto.verify", lambda verify: verify.report_to(witness))


def share_with_children(job: Job) -> None:
    vendor.export()
    os.environ[_CHILDS_SOC] = job.soc
    os.environ[_CHILDS_PADDING] = job.padding or ""


def _choose_route(witness: Witness, job: Job, is_trial: bool) -> None:
    def unverified(reason: str) -> None:
        witness.blocked(("unverified", reason, None))

    _route.route = _route.Route(job.full, job.verify_passes, is_trial, unverified if witness.diagnoses else None)
    os.environ[_CHILDS_ROUTE] = "verify" if job.verify_passes else "full" if job.full else ""


def install_in_child() -> None:
    """For a Python process that the test has started. It has a device of its own, which no diagnosis sees."""
    _core.configure_device(os.environ.get(_CHILDS_SOC), auto_sync=True, seed=0, timeout=0, keep_history=False)
    _core.padding.choose(os.environ.get(_CHILDS_PADDING) == "read")
    route = os.environ.get(_CHILDS_ROUTE)
    _route.route = _route.Route(full=bool(route), verifies_passes=route == "verify")
    vendor.install()
