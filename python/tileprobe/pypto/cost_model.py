"""The vendor's estimate of time. Here such a run computes values, as every other does, and the estimate is ours."""

from collections.abc import Sequence

from tileprobe.pypto.runtime import run_last
from tileprobe.pypto.tensor import Tensor


def _cost_model_run_once_data_from_host(inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> None:
    run_last([*inputs, *outputs])
