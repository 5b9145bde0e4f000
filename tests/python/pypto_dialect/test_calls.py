"""Annotations, arguments, options, and what is refused."""

import inspect

import pytest
import torch

import tileprobe.pypto as pypto
from tileprobe._unsupported import UnsupportedError
from tileprobe.pypto.error import FeError, ParserError, PyptoRtError

Any = pypto.Tensor()


def test_a_kernel_is_captured_again_only_for_new_static_facts():
    captures = []

    @pypto.frontend.jit()
    def kernel(x: pypto.Tensor[[pypto.DYN, pypto.STATIC, ...], pypto.DT_FP32], scale=1.0, *, names=()):
        captures.append((x.name, x.shape[1:], scale))

    for shape in ([2, 3], [5, 3], [2, 4], [2, 3, 1], [9, 3]):
        assert kernel(torch.zeros(shape)) is None
    kernel(torch.zeros(2, 3), 2.0)
    kernel(torch.zeros(2, 3), scale=2.0)
    assert captures == [("x", [3], 1.0), ("x", [4], 1.0), ("x", [3, 1], 1.0), ("x", [3], 2.0)]


def test_a_named_axis_and_a_scalar_tensor():
    n = pypto.frontend.dynamic("n")

    @pypto.jit
    def kernel(x: "pypto.Tensor([n, 2])", out: Any):
        out[0] = n

    out = torch.tensor(0, dtype=torch.int32)
    kernel(torch.zeros(7, 2), out)
    assert out == 7


def test_a_kernel_that_is_only_compiled_writes_nothing():
    @pypto.jit(host_options={"compile_stage": pypto.CompStage.TILE_GRAPH})
    def kernel(out: Any):
        out[0] = 1

    out = torch.zeros(1, dtype=torch.int32)
    kernel(out)
    assert out == 0


@pytest.mark.parametrize(
    ("arguments", "keywords", "words"),
    [
        ((), {}, "F00003.*takes 1 tensors"),
        ((torch.zeros(2, 3),), {}, "F00003.*Missing .* 'size'"),
        ((torch.zeros(2, 3), 1, 2), {}, "F00003.*given 3"),
        ((torch.zeros(2, 3), 1), {"other": 1}, "F00003.*Unknown keyword"),
        ((torch.zeros(2, 3), torch.zeros(1)), {}, "F00003.*must not be a torch.Tensor"),
        (([1.0], 1), {}, "F00003.*must be a torch.Tensor"),
        ((torch.zeros(3, 2).T, 1), {}, "F00003.*contiguous"),
        ((torch.zeros(2, 3, 1), 1), {}, "F00002.*number of dimensions"),
        ((torch.zeros(2, 4), 1), {}, "F00002.*does not match the shape"),
        ((torch.zeros(2, 3).half(), 1), {}, "F00002.*does not match the dtype"),
    ],
)
def test_a_wrong_call_is_refused_at_its_line(arguments, keywords, words):
    @pypto.jit
    def kernel(x: pypto.Tensor([2, 3], pypto.DT_FP32), size):
        pass

    with pytest.raises(FeError, match=words) as caught:
        kernel(*arguments, **keywords)
    assert f"test_calls.py:{caught.tb.tb_lineno}:" in str(caught.value)


def view_then_assemble(x, rows):
    x[1:, :] = x[0:1]


def nested_parallel(x, rows):
    for _ in pypto.loop(2, parallel=True):
        for _ in pypto.loop(2, parallel=True):
            pass


def leaves_loop(x, rows):
    for _ in pypto.loop(2):
        break


def without_tile(x, rows):
    pypto.set_vec_tile_shapes()
    x.exp()


def short_tile(x, rows):
    pypto.set_vec_tile_shapes(8)
    x.exp()


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda x, rows: rows + 1.0, "F0000A.*dynamic axis"),
        (lambda x, rows: rows[:, 0:2], "F00002.*must be a constant"),
        (lambda x, rows: x[::2], "F00002.*step"),
        (lambda x, rows: x[0, 0, 0], "F00008"),
        (lambda x, rows: x[0, 0], "F00001.*DT_INT32"),
        (lambda x, rows: list(x), "F00001.*not iterable"),
        (lambda x, rows: x.reshape([rows.shape[0], 8]), "F00001.*constants"),
        (lambda x, rows: x.reshape([5, -1]), "cannot become"),
        (lambda x, rows: x.view([2, 8], [0, 0], valid_shape=[9, 8]), r"valid_shape\[0\] is 9"),
        (lambda x, rows: x.assemble(pypto.cast(x, pypto.DT_FP16), [0, 0]), "source is DT_FP16"),
        (lambda x, rows: range(rows.shape[0]), "F00002.*Not concrete"),
        (lambda x, rows: rows.shape[0] // 0, "F00002.*zero"),
        (lambda x, rows: pypto.is_loop_end(0), "F00002.*not loop index"),
        (lambda x, rows: {}["key"], "F00006.*KeyError"),
        (view_then_assemble, "F21009"),
        (nested_parallel, "F21001.*nested"),
        (leaves_loop, "F21001.*`break`"),
        (without_tile, "FC1000.*set_vec_tile_shapes"),
        (short_tile, "FC1000.*only 1"),
    ],
)
def test_a_mistake_in_a_kernel_is_refused_at_its_line(mistake, words):
    @pypto.jit
    def kernel(x: Any, rows: pypto.Tensor([pypto.DYNAMIC, 8])):
        pypto.set_vec_tile_shapes(8, 8)
        mistake(x, rows)

    with pytest.raises(FeError, match=words) as caught:
        kernel(torch.zeros(4, 8), torch.zeros(4, 8))
    lines, first = inspect.getsourcelines(mistake)
    assert any(f"test_calls.py:{line}:" in str(caught.value) for line in range(first, first + len(lines)))


def test_syntax_that_the_parsers_refuse():
    def returns(x: Any):
        return x

    def has_with(x: Any):
        with pypto.options():
            pass

    def rebinds(x: Any):
        x = x[0:1]

    def late_tensor(size, x: Any):
        pass

    with pytest.raises(FeError, match="cannot `return`"):
        pypto.jit(returns)(torch.zeros(2))
    with pytest.raises(FeError, match="`with` is not supported"):
        pypto.jit(has_with)(torch.zeros(2))
    with pytest.raises(ParserError, match=r"F00002.*cannot be reassigned"):
        pypto.jit(rebinds, new_ir=False)(torch.zeros(2))
    with pytest.raises(FeError, match="must come after"):
        pypto.jit(late_tensor)


def test_a_trace_that_fails_leaves_nothing_to_run():
    x = pypto.from_torch(torch.zeros(2))
    with pytest.raises(FeError, match="left by `break`"), pypto.function("broken", x):
        for _ in pypto.loop(2):
            break
    with pytest.raises(PyptoRtError, match="nothing to run"):
        pypto.runtime._device_run_once_data_from_host(x)


def test_options_are_scoped_and_checked():
    @pypto.options(pass_options={"enable_slice": True}, cube_tile_shapes=[[16, 32], [16, 64], [16, 16]])
    def inside():
        pypto.set_pass_options(sg_set_scope=3)
        return pypto.get_pass_options(), pypto.get_cube_tile_shapes()

    before = pypto.get_pass_options()
    options, tile = inside()
    assert options == before | {"enable_slice": True, "sg_set_scope": (3, False, False)}
    assert tile == ([16, 32], [16, 64, 64], [16, 16], False)
    assert pypto.get_pass_options() == before
    with pytest.raises(FeError, match="enable_pass_verify"):
        pypto.set_verify_options(enable_verify=True)
    with pytest.raises(FeError, match=r"F00001.*compile_timeout"):
        pypto.set_host_options(compile_timeout="100")
    with pytest.raises(FeError, match="GAPMIN"):
        pypto.set_pass_options(ooo_sched_mode="fast")


def test_only_the_vendors_names_count_as_unsupported():
    with pytest.raises(UnsupportedError, match=r"pypto\.distributed"):
        pypto.distributed.my_symbolic_pe("group")
    assert not hasattr(pypto, "no_such_name")


def test_tensors_from_torch_need_no_annotation():
    @pypto.jit
    def kernel(x, scale, out):
        pypto.set_vec_tile_shapes(8, 8)
        for i in pypto.loop(x.shape[0]):
            out[i] = x[i] * scale

    x, out = torch.randn(3, 8), torch.zeros(3, 8)
    kernel(pypto.from_torch(x, dynamic_axis=[0]), 2.0, pypto.from_torch(out))
    assert torch.equal(out, x * 2)


@pytest.mark.parametrize(("traced", "given"), [([8, 4], [6, 4]), ([8, 4], [9, 4]), ([-1, 4], [8, 2]), ([-1, 4], [8])])
def test_a_traced_function_rejects_another_size(traced, given):
    x = pypto.tensor(traced, pypto.DT_INT32)
    with pypto.function("kernel", x):
        x[0, 0] = 1
    with pytest.raises(PyptoRtError, match=r"F00002, .*test_calls.py:\d+: argument 1 has the shape"):
        pypto.runtime._device_run_once_data_from_host(pypto.from_torch(torch.zeros(given, dtype=torch.int32)))


def test_an_unknown_name_is_unsupported_unless_it_is_only_asked_for(monkeypatch):
    announced = []
    monkeypatch.setattr("tileprobe._unsupported._listeners", [announced.append])
    assert not hasattr(pypto, "frobnicate")
    assert not announced
    with pytest.raises(AttributeError, match=r"does not support pypto\.frobnicate"):
        pypto.frobnicate()
    assert len(announced) == 1
