"""`cast`, and the roundings that AutoCast removes. Results are compared bit for bit."""

import pytest
import torch
from kernels import evaluate

import tileprobe.pypto as pypto
from tileprobe.pypto import CastMode, SaturationMode
from tileprobe.pypto.error import PyptoError

HALVES = [torch.float16, torch.bfloat16]
TYPES = {
    pypto.DT_FP32: torch.float32,
    pypto.DT_FP16: torch.float16,
    pypto.DT_BF16: torch.bfloat16,
    pypto.DT_INT64: torch.int64,
    pypto.DT_INT32: torch.int32,
    pypto.DT_INT16: torch.int16,
    pypto.DT_INT8: torch.int8,
    pypto.DT_UINT8: torch.uint8,
}
TO_WHOLE = {
    CastMode.CAST_NONE: torch.trunc,
    CastMode.CAST_RINT: torch.round,
    CastMode.CAST_ROUND: lambda x: (x.double().abs() + 0.5).floor() * x.sign(),
    CastMode.CAST_FLOOR: torch.floor,
    CastMode.CAST_CEIL: torch.ceil,
    CastMode.CAST_TRUNC: torch.trunc,
    CastMode.CAST_ODD: torch.trunc,
}


def normal(dtype, seed=0):
    return torch.randn(8, 64, generator=torch.Generator().manual_seed(seed)).to(dtype)


def cast(x, *arguments, **keywords):
    return evaluate(lambda x: pypto.cast(x, *arguments, **keywords), x)


def test_every_direct_cast_agrees_with_torch():
    done = 0
    for source in TYPES.values():
        x = (normal(torch.float32).abs() * 25).to(source)
        for target, expected in TYPES.items():
            try:
                actual = evaluate(lambda x, target=target: pypto.cast(x, target), x, valid=[5, 33])
            except PyptoError as error:
                assert "FC0001" in str(error)
            else:
                assert torch.equal(actual, x.to(expected)[:5, :33]), (source, target)
                done += source != expected
    assert done == 22


@pytest.mark.parametrize("mode", CastMode)
def test_modes_to_integers(mode):
    x = torch.arange(-12, 13) / 4
    assert torch.equal(cast(x, pypto.DT_INT32, mode), TO_WHOLE[mode](x).int())
    rounds_in_place = mode not in (CastMode.CAST_NONE, CastMode.CAST_RINT, CastMode.CAST_ODD)
    assert torch.equal(cast(x, pypto.DT_FP32, mode), TO_WHOLE[mode](x).float() if rounds_in_place else x)


@pytest.mark.parametrize("mode", CastMode)
@pytest.mark.parametrize(("target", "whole_from"), [(pypto.DT_FP16, 1024), (pypto.DT_BF16, 128)])
def test_modes_to_halves(mode, target, whole_from):
    sizes = whole_from + torch.arange(13) / 4  # Where the type's last place is 1.
    x = torch.cat([sizes, -sizes])
    expected = x.round() if mode in (CastMode.CAST_NONE, CastMode.CAST_ODD) else TO_WHOLE[mode](x)
    if mode == CastMode.CAST_ODD and target == pypto.DT_FP16:
        expected = torch.where((x == x.trunc()) | (x.trunc() % 2 == 1), x.trunc(), x.trunc() + x.sign())
    assert torch.equal(cast(x, target, mode).float(), expected.float())


def test_saturation_is_for_integers_and_off_by_default():
    x = torch.tensor([300, -300, 50], dtype=torch.float16)
    assert cast(x, pypto.DT_INT8).tolist() == [44, -44, 50]
    assert cast(x, pypto.DT_INT8, satmode=SaturationMode.ON).tolist() == [127, -128, 50]
    assert cast(torch.tensor([70000], dtype=torch.int32), pypto.DT_INT16).tolist() == [70000 - 65536]
    assert cast(torch.tensor([1e6]), pypto.DT_FP16, satmode=SaturationMode.ON).isinf().all()


def test_int4_holds_what_fits():
    x = torch.arange(-8, 8).half()
    assert torch.equal(evaluate(lambda x: pypto.cast(pypto.cast(x, pypto.DT_INT4), pypto.DT_FP16), x), x)


def test_a_missing_cast_names_a_way_round():
    with pytest.raises(PyptoError, match="no cast from fp32 to int8; cast to fp16 first"):
        cast(torch.ones(4), pypto.DT_INT8)


@pytest.mark.usefixtures("ascend_950")
def test_casts_of_the_950():
    def through(dtype, x):
        return evaluate(lambda x: pypto.cast(pypto.cast(x, dtype, CastMode.CAST_RINT), pypto.DT_FP32), x)

    x = normal(torch.float32)
    assert torch.equal(through(pypto.DT_FP8E4M3, x), x.to(torch.float8_e4m3fn).float())
    assert through(pypto.DT_HF8, torch.tensor([1.0625, -1.0625])).tolist() == [1.125, -1.125]  # Ties go away.
    assert torch.equal(cast(x.bfloat16(), pypto.DT_FP16), x.bfloat16().half())


@pytest.mark.parametrize("dtype", HALVES)
def test_a_chain_is_rounded_once_with_its_scalars_unrounded(dtype):
    x, y = normal(dtype), normal(dtype, 1)
    expected = ((x.float() + y.float()) * 0.1 - y.float()).to(dtype)
    assert not torch.equal(expected, (x + y) * 0.1 - y)
    assert torch.equal(evaluate(lambda x, y: (x + y) * 0.1 - y, x, y), expected)


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize(
    "reader",
    [
        lambda x: pypto.view(x, x.shape, [0, 0]),
        lambda x: pypto.reshape(pypto.reshape(x, [512]), [8, 64]),
        lambda x: pypto.cast(pypto.cast(x, pypto.DT_FP32), x.dtype),
    ],
)
def test_other_readers_get_the_rounded_value(dtype, reader):
    x, y = normal(dtype), normal(dtype, 1)
    assert torch.equal(evaluate(lambda x, y: reader(x + y) - y, x, y), (x + y) - y)


def test_only_bf16_lacks_division():
    x, y = normal(torch.float16), normal(torch.float16, 1)
    assert torch.equal(evaluate(lambda x, y: (x + y) / y, x, y), (x + y) / y)
    x, y = x.bfloat16(), y.bfloat16()
    assert torch.equal(evaluate(lambda x, y: (x + y) / y, x, y), ((x.float() + y.float()) / y.float()).bfloat16())


def rectified_sum(x, y):
    return pypto.maximum(x + y, 0) - y


def test_bf16_maximum_runs_in_fp32():
    x, y = normal(torch.bfloat16), normal(torch.bfloat16, 1)
    assert torch.equal(evaluate(rectified_sum, x, y), ((x.float() + y.float()).relu() - y.float()).bfloat16())


@pytest.mark.usefixtures("ascend_950")
def test_the_950_has_a_bf16_maximum():
    x, y = normal(torch.bfloat16), normal(torch.bfloat16, 1)
    assert torch.equal(evaluate(rectified_sum, x, y), (x + y).relu() - y)


def test_a_reduction_hands_on_its_fp32_result():
    x = normal(torch.bfloat16)
    squares = x.float() * x.float()
    expected = (squares - squares.amax(1, keepdim=True)).bfloat16()
    assert torch.equal(evaluate(lambda x: x * x - pypto.amax(x * x, 1, True), x), expected)


def test_state_is_rounded_once_in_each_iteration():
    x = normal(torch.float16)

    def kernel(x):
        state = x * 0.3
        for _ in pypto.loop(3):
            state[:] = state * 1.1
            state[:] = state + x
        return state

    expected = (x.float() * 0.3).half()
    for _ in range(3):
        expected = (expected.float() * 1.1 + x.float()).half()
    assert torch.equal(evaluate(kernel, x), expected)
