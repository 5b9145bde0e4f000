"""Tensors, modules and graphs on the device "npu"."""

import copy
import io

import pytest
import torch

from tileprobe import torch_npu
from tileprobe._unsupported import UnsupportedError

NPU = torch.device("npu:0")


@pytest.mark.parametrize(
    "make",
    [
        lambda: torch.ones(3, device="npu"),
        lambda: torch.full((3,), 1.0, device=NPU),
        lambda: torch.tensor([1.0, 1, 1], device=0),
        lambda: torch.as_tensor([1.0, 1, 1], torch.float32, "npu:0"),
        lambda: torch.ones_like(torch.zeros(3), device="npu"),
        lambda: torch.zeros(1).new_ones(3, device="npu"),
        lambda: torch.ones(3).npu(),
        lambda: torch.ones(3, pin_memory=True).pin_memory().to("npu", non_blocking=True),
        lambda: torch.ones(3).half().to(device=NPU, dtype=torch.float32),
        lambda: torch.ones(3).to(torch.zeros(1).npu()),
        lambda: torch.ones(3).int().type_as(torch.zeros(1).npu()),
        lambda: torch.ones_like(torch.zeros(3).npu()),
        lambda: torch.zeros(3).npu().exp(),
        lambda: torch.cat([torch.ones(1).npu(), torch.ones(2)]),
        lambda: torch.ones(3, 2).npu().max(1).values,
        lambda: torch.ones(6).npu().split(3)[1],
        lambda: torch.ones(1, 3).npu().T[:, 0],
        lambda: copy.deepcopy(torch.ones(3).npu()),
    ],
)
def test_ways_onto_the_device(make):
    x = make()
    assert (x.device, x.is_npu, x.is_cpu, x.dtype, x.tolist()) == (NPU, True, False, torch.float32, [1, 1, 1])
    assert repr(x) == "tensor([1., 1., 1.], device='npu:0')"


def test_moves_copy_and_nothing_else_does():
    host = torch.zeros(4)
    x = host.npu()
    back = x.cpu()
    x[1:] += 1
    assert type(back) is torch.Tensor and not back.is_npu and not host.any() and not back.any()
    assert x.to("npu") is x and x.to(torch.float32) is x and x.view(2, 2).data_ptr() == x.data_ptr()
    assert torch.as_tensor(host, device="npu").data_ptr() != host.data_ptr()
    assert host.copy_(x) is host and not host.is_npu and not torch.ones_like(x, device="cpu").is_npu
    torch.testing.assert_close(x, host)
    assert f"{x.sum():.1f}" == "3.0"


def test_device_indices_and_the_default_device():
    with torch.npu.device(2):
        x = torch.zeros(1, device="npu")
    assert str((x + 1).device) == "npu:2" and x.npu().device == NPU and torch.npu.current_device() == 0
    with torch.device("npu"):
        assert torch.arange(3).is_npu and not torch.arange(3, device="cpu").is_npu


def test_random_numbers_follow_their_seeds():
    generator = torch.Generator(device="npu").manual_seed(5)
    assert isinstance(generator, torch.Generator) and isinstance(torch.default_generator, torch.Generator)
    drawn = torch.randn(9, generator=generator, device="npu")
    torch.npu.manual_seed(5)
    assert drawn.equal(torch.randn(9, device="npu"))
    assert torch.rand(2, dtype=torch.int32, device="npu").tolist() == [0, 0]


@pytest.mark.parametrize(("dtype", "steps"), [(torch.float16, 1024), (torch.bfloat16, 128)])
def test_a_16_bit_uniform_draw_fills_a_fraction(dtype, steps):
    drawn = torch.rand(30 * steps, dtype=dtype, device="npu", generator=torch.Generator().manual_seed(0))
    assert (drawn.float() * steps).unique().tolist() == list(range(steps))
    assert not (torch.rand_like(drawn).float() * steps).frac().any()


def test_files_hold_cpu_tensors():
    file = io.BytesIO()
    torch.save({"x": torch.arange(3).npu()}, file)
    for location, device in ((None, "cpu"), ("npu", "npu:0")):
        x = torch.load(io.BytesIO(file.getvalue()), location)["x"]
        assert str(x.device) == device and x.tolist() == [0, 1, 2]


def test_a_module_trains_as_on_the_host():
    host = torch.nn.Sequential(torch.nn.Linear(4, 3), torch.nn.BatchNorm1d(3))
    model = torch.compile(copy.deepcopy(host).npu(), backend="npugraph_ex")
    assert all(tensor.is_npu for tensor in model.state_dict().values())
    assert isinstance(model[0].weight, torch.nn.Parameter) and torch.nn.Linear(2, 2, device="npu").bias.is_npu
    x = torch.randn(5, 4)
    for module, batch in ((host, x), (model, x.npu())):
        module(batch).exp().sum().backward()
        torch.optim.SGD(module.parameters(), 0.1).step()
    assert model[0].weight.grad.is_npu
    assert type(model.cpu()[0].weight) is torch.nn.Parameter and model[0].weight.allclose(host[0].weight)


def test_a_users_backward_gets_device_tensors():
    class Double(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return 2 * x

        @staticmethod
        def backward(ctx, gradient):
            assert (gradient * 2).is_npu
            return gradient * 2

    x = torch.ones(2, device="npu", requires_grad=True)
    assert torch.autograd.grad(Double.apply(x).sum(), x)[0].tolist() == [2, 2]


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
@pytest.mark.parametrize(
    ("product", "shapes"),
    [
        (torch.mm, [(40, 33), (33, 5)]),
        (torch.matmul, [(2, 1, 4, 40), (3, 40, 5)]),
        (torch.matmul, [(40,), (40, 5)]),
        (lambda a, b: a.mT @ b[::2], [(3, 20, 4), (40, 5)]),
        (torch.nn.functional.linear, [(2, 3, 40), (5, 40), (5,)]),
    ],
)
def test_a_product_is_rounded_once(dtype, product, shapes):
    generator = torch.Generator().manual_seed(0)
    operands = [torch.randint(-30, 30, shape, generator=generator).double() for shape in shapes]
    result = product(*(operand.to("npu", dtype) for operand in operands))
    assert result.is_npu and result.dtype == dtype and result.equal(product(*operands).to(dtype))
    with pytest.raises(RuntimeError, match="cannot be multiplied"):
        torch.ones(2, 3, dtype=dtype).npu() @ torch.ones(2, 3, dtype=dtype).npu()


def test_topk_is_sorted_and_stable():
    top = torch.tensor([1, 3, 2, 3, 2, 2, 0]).npu().topk(4, sorted=False)
    assert top.values.is_npu and (top.values.tolist(), top.indices.tolist()) == ([3, 3, 2, 2], [1, 3, 2, 4])


def test_a_format_changes_no_value():
    x = torch.randn(32, 32).npu()
    cast = torch_npu.npu_format_cast(x, torch_npu.Format.FRACTAL_NZ)
    assert cast.equal(x) and [torch_npu.get_npu_format(t) for t in (x, cast, cast.clone(), cast + 1)] == [2, 29, 29, 2]


def test_a_custom_operator_picks_its_kernel_by_device():
    library = torch.library.Library("npu_test", "FRAGMENT")
    library.define("shift(Tensor x, int by=3) -> Tensor")
    torch.library.impl(library, "shift", "NPU")(lambda x, by=3: x + by * (x + 0).is_npu)
    library.impl("shift", lambda x, by=3: x - by, "CPU")
    x = torch.zeros(1)
    assert torch.ops.npu_test.shift(x.npu(), 2).item() == 2 and torch.ops.npu_test.shift(x).item() == -3

    @torch.library.custom_op("npu_test::twice", mutates_args=(), device_types="npu")
    def twice(x: torch.Tensor) -> torch.Tensor:
        return x * 2

    assert twice(torch.ones(1).npu()).item() == 2


def test_a_graph_runs_when_it_is_replayed():
    x, total = torch.ones(2, 2).npu(), torch.zeros(2).npu()
    graph = torch.npu.NPUGraph()
    with torch.npu.stream(torch.npu.Stream()), torch.npu.graph(graph):
        assert torch.npu.is_current_stream_capturing()
        y = torch.zeros(2, device="npu")
        y += (x @ x).half().float()[0]
        total += y
        y.unsqueeze_(0)
    assert not total.any()
    graph.replay()
    x.fill_(2)
    graph.replay()
    assert y.tolist() == [[8, 8]] and total.tolist() == [10, 10]
    graph.reset()
    with pytest.raises(RuntimeError, match="must be captured"):
        graph.replay()


def test_streams_and_events():
    default, side = torch.npu.current_stream(), torch.npu.Stream()
    with torch.npu.stream(side):
        assert torch.npu.current_stream() is side
        start = side.record_event()
    assert torch.npu.current_stream() is default and start.elapsed_time(default.record_event()) >= 0


def test_another_name_is_unsupported():
    with pytest.raises(UnsupportedError, match=r"test_npu_tensors.py:\d+: .* torch_npu.npu_ffn"):
        torch_npu.npu_ffn()
    assert not hasattr(torch.npu, "mstx")


def test_gather_counts_negative_indices_from_the_end():
    x = torch.arange(6).reshape(2, 3).npu()
    assert x.gather(1, torch.tensor([[-1, 0], [-3, 2]]).npu()).tolist() == [[2, 0], [3, 5]]
    with pytest.raises(RuntimeError, match="index -4 is out of bounds"):
        torch.gather(x, 1, index=torch.tensor([[-4]]).npu())


def test_empty_like_drops_the_strides():
    made = torch.empty_like(torch.ones(2, 3).npu().T)
    assert (made.device, made.stride()) == (NPU, (2, 1))


def test_a_product_into_out_sums_like_any_other():
    a, b = torch.randn(2, 32, 512).npu(), torch.randn(2, 512, 32).npu()
    out = torch.empty(32, 2, 32).npu().transpose(0, 1)
    assert torch.bmm(a, b, out=out) is out and torch.equal(out, torch.bmm(a, b))
