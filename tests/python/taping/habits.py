"""What tests do besides arithmetic, while they are being recorded."""

import copy
import json
import math
import pickle
import sys
import tempfile

import ml_dtypes
import numpy as np
import torch

from tileprobe import _core


def events():
    """Each without its number."""
    return [line.split(" ", 1)[1] for line in _core.tape_text().splitlines()]


def assert_widens_to(array, exact):
    np.testing.assert_allclose(
        _core.tape.evaluate(array), np.asarray(exact).ravel(), rtol=1e-12, err_msg=_core.tape_text()
    )
    assert not any("lost" in event or "opaque" in event for event in events()), events()


def check_a_step_has_the_users_line_and_the_unrounded_number():
    x = torch.ones(4, dtype=torch.float16)
    line = sys._getframe().f_lineno + 1
    x * 0.1
    assert events()[1:] == [
        f"constant 0.1 fp32 x1 () habits.py:{line} mul",
        f"map mul fp16 x4 (#0, #1) habits.py:{line} mul",
    ]


def check_a_fused_op_is_fp32_inside():
    torch.randn(2, 8, dtype=torch.bfloat16).softmax(1)
    steps = [" ".join(event.split(" x")[0].split()) for event in events()[1:]]
    assert steps == ["reduce max fp32", "map sub fp32", "map exp fp32", "reduce sum fp32", "map div fp32", "cast bf16"]


def check_comparisons_and_printing_are_left_out():
    x, a = torch.randn(4), np.random.rand(4)
    before = events()
    torch.testing.assert_close(x, x)
    np.testing.assert_allclose(a, a)
    repr((x, a))
    assert events() == before


def check_an_unknown_op_depends_on_its_operands():
    torch.linalg.inv(torch.randn(3, 3))
    assert events()[1].startswith("opaque fp32 x9 (#0)")
    np.linalg.inv(np.random.default_rng(0).normal(size=(3, 3)))
    assert events()[-1].startswith("opaque fp64 x9")


def check_what_the_tape_has_no_type_for_still_runs():
    assert torch.fft.fft(torch.ones(4)).abs().tolist() == [4, 0, 0, 0]
    assert torch.eye(2).to_sparse().to_dense().sum() == 2
    assert (torch.zeros(0, 3) + 1).sum() == 0
    assert torch.cat([torch.zeros(0), torch.ones(2)]).tolist() == [1, 1]
    assert abs(np.fft.fft(np.ones(4))).tolist() == [4, 0, 0, 0]
    assert (np.zeros((0, 3)) + 1).sum() == 0
    assert np.arange(2, dtype="<u4").view([("a", "<u4")])["a"][1] == 1
    assert np.arange(2).astype(str).tolist() == ["0", "1"]
    assert np.unique(np.array([2, 1, 2]), return_counts=True)[1].tolist() == [1, 2]


def check_npu_tensors():
    import torch_npu

    a, b = torch.randn(8, 16, dtype=torch.float16), torch.randn(16, 4, dtype=torch.float16)
    product = (a.npu() @ b.to("npu")).topk(2).values.cpu()
    assert_widens_to(product, (a.double() @ b.double()).topk(2).values)
    left, right = a.double().chunk(2, -1)
    assert_widens_to(torch_npu.npu_swiglu(a.npu()), left * left.sigmoid() * right)
    assert all("habits.py" in event for event in events())


def check_the_inside_of_a_custom_op():
    library = torch.library.Library("habits", "DEF")
    library.define("third(Tensor x) -> Tensor")
    library.impl("third", lambda x: x / 3, "PrivateUse1")
    x = torch.randn(8)
    assert_widens_to(torch.ops.habits.third(x.npu()).cpu(), x.double() / 3)


def check_writes_by_columns_into_empty_memory():
    x = np.random.randn(400, 12)
    interleaved, by_columns = np.empty_like(x), np.empty_like(x)
    interleaved[:, ::2], interleaved[:, 1::2] = x[:, 6:] / 3, x[:, :6]
    for column in range(12):
        by_columns[:, column] = interleaved[:, column].astype(np.float32)
    np.testing.assert_array_equal(_core.tape.evaluate(by_columns + 0), interleaved.ravel())


def check_between_the_libraries():
    x = torch.randn(4, 6)
    y = torch.from_numpy(x.numpy() / 3) / 7
    z = np.asarray(torch.tensor(np.array(y) / 11)) / (x.abs().max().item() / 127)
    assert_widens_to(z, x.double() / 3 / 7 / 11 / (x.double().abs().max() / 127))


def check_bfloat16_as_bits_and_through_a_file():
    x = torch.randn(32, dtype=torch.bfloat16)
    with tempfile.NamedTemporaryFile() as file:
        (x / 3).view(torch.int16).numpy().tofile(file.name)
        assert_widens_to(np.fromfile(file.name, ml_dtypes.bfloat16), x.double() / 3)


def check_an_unrecorded_rounding_is_found_by_content():
    x = np.random.RandomState(0).randn(32)
    assert_widens_to(np.array((x / 3).tolist(), np.float16), x / 3)


def check_bfloat16_that_is_made_in_the_bits_of_fp32():
    x = np.random.rand(32).astype(np.float32)
    exact, bits = x.astype(float) / 3, (x / 3).view(np.uint32)
    for made in (bits >> 16 << 16, (bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000):
        np.testing.assert_allclose(_core.tape.evaluate(made.view(np.float32)), np.float64(exact), rtol=1e-7)


def check_values_in_an_open_order_keep_their_origin():
    x = torch.randn(5, 9)
    for pick in (lambda x: x.topk(3, sorted=False), lambda x: x.kthvalue(2), lambda x: x.median(0)):
        values = pick(x / 3).values
        np.testing.assert_allclose(_core.tape.evaluate(values), pick(x.double() / 3).values.flatten(), rtol=1e-12)


def check_empty_arrays_are_still_poisoned():
    for array in (np.empty(64, np.float32), np.empty_like(np.zeros(64, np.float32))):
        assert len(set(array.view(np.uint32).tolist())) == 1
        assert array.view(np.uint32)[0] != 0


def check_traced_values_pass_for_plain_ones():
    x = np.arange(4, dtype=np.float32)
    assert np.asarray(x) is x
    assert repr((x, x[1], x.argmax())) == "(array([0., 1., 2., 3.], dtype=float32), np.float32(1.0), np.int64(3))"
    assert f"{x[1]:.2f} {x.sum()}" == "1.00 6.0"
    assert type(pickle.loads(pickle.dumps(x))) is np.ndarray
    assert json.dumps([x[1].item(), x.astype(float)[2]]) == "[1.0, 2.0]"
    assert {x[1]: "a"}[1] == "a"
    assert copy.deepcopy(x[1]) == copy.copy(x[1].item()) == 1
    assert [1] * x.argmax() == [1, 1, 1]
    assert isinstance(np.random.default_rng(), np.random.Generator)
    assert isinstance(np.random.mtrand._rand, np.random.RandomState)
    assert pickle.loads(pickle.dumps(np.random.default_rng(1))).random() == np.random.default_rng(1).random()
    number = math.sqrt(x[2].item())  # A Python float leaves the type to the other side.
    sides = (x, pickle.loads(pickle.dumps(x)), x[1], np.float32(1))
    assert {(side * number).dtype for side in sides} | {(number * side).dtype for side in sides} == {x.dtype}
    assert (number * torch.ones(1)).dtype == (x[1] * torch.ones(1)).dtype == torch.float32
    np.random.shuffle(x)
    assert sorted(x) == [0, 1, 2, 3]
