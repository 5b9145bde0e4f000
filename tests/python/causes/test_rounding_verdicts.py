"""`debug` on an Ascend C kernel and a NumPy reference: exit statuses, suites, and a hardware approximation."""

import pytest

KERNEL = """#include "kernel_operator.h"
using namespace AscendC;

extern "C" __global__ __aicore__ void inverse_root(GM_ADDR x, GM_ADDR y, uint32_t count, uint32_t is_quick)
{
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 2 * count * sizeof(float));
    LocalTensor<float> values = buffer.Get<float>(), ones = values[count];
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ float*)x, count);
    yGm.SetGlobalBuffer((__gm__ float*)y, count);
    DataCopy(values, xGm, count);
    PipeBarrier<PIPE_ALL>();
    if (is_quick) {
        Rsqrt(values, values, count);
    } else {
        Sqrt(values, values, count);
        Duplicate(ones, 1.0f, count);
        PipeBarrier<PIPE_V>();
        Div(values, ones, values, count);
    }
    PipeBarrier<PIPE_ALL>();
    DataCopy(yGm, values, count);
}
"""
RSQRT_LINE = 16

TEST = """
import numpy as np
from tileprobe import ascendc

failures = 0
for count, is_quick, rtol in {}:
    x = np.linspace(1, 9, count, dtype=np.float32)
    y = np.empty_like(x)
    ascendc.compile("kernel.cpp").inverse_root[1](x, y, count, is_quick)
    failures += not np.allclose(y, 1 / np.sqrt(x.astype(np.float64)), rtol=rtol, atol=0)
assert not failures
"""


@pytest.fixture
def debug(cli, tmp_path):
    def run(rows, *flags):
        (tmp_path / "kernel.cpp").write_text(KERNEL)
        (tmp_path / "test.py").write_text(TEST.format(rows))
        return cli("debug", "test.py", "--no-patch", "--no-experiments", *flags)

    return run


@pytest.mark.parametrize(("flags", "status"), [((), 0), (("--strict",), 1)])
def test_a_right_kernel_under_too_tight_a_tolerance_is_acceptable(debug, flags, status):
    result = debug([(256, 0, 1e-9), (64, 0, 1e-5)], *flags)
    assert (result.status, result.report["verdict"]) == (status, "acceptable")
    assert [each["cause"] for each in result.report["findings"]] == ["tolerance"]


def test_failures_that_share_a_line_give_one_finding_from_the_smallest(debug):
    result = debug([(512, 1, 1e-5), (64, 1, 1e-5), (256, 1, 1e-5), (128, 0, 1e-9)])
    (finding,) = result.report["findings"]
    assert (result.status, finding["cause"], finding["location"]["line"]) == (1, "approximate-instruction", RSQRT_LINE)
    assert finding["confirmed"]
    assert "of 64 elements" in finding["seen"]
    assert "is a model" in finding["seen"]
    assert finding["evidence"]["shared_by"] == 2
    assert "tolerance" in [note["cause"] for note in result.report["notes"]]
