"""Loops and branches, under both parsers and under tracing, against the same computation in PyTorch."""

import pytest
import torch

import tileprobe.pypto as pypto
from tileprobe.pypto.capture import launch

Any = pypto.Tensor()
Rows = pypto.Tensor([pypto.DYNAMIC, 8], pypto.DT_FP32)
both_parsers = pytest.mark.parametrize("new_ir", [True, False])


@pytest.fixture(autouse=True)
def tiles():
    with pypto.options(vec_tile_shapes=[8, 8]):
        yield


@pytest.fixture
def graphs(monkeypatch):
    """The text of each graph that is captured."""
    texts, make = [], launch.Captured.under_present_options
    monkeypatch.setattr(launch.Captured, "under_present_options", lambda g, d: texts.append(g.text()) or make(g, d))
    return texts


def rows(count):
    return torch.randint(-9, 10, (count, 8), generator=torch.Generator().manual_seed(count)).float()


def run(kernel, x, *more, shape=None):
    out = torch.zeros(shape or x.shape)
    kernel(x, out, *more)
    return out


def integers_of(kernel, count):
    out = torch.full([count], -1, dtype=torch.int32)
    kernel(out)
    return out.tolist()


@both_parsers
def test_a_dynamic_axis_is_captured_once_and_its_tail_shrinks(new_ir, graphs):
    @pypto.jit(new_ir=new_ir)
    def double(x: Rows, out: Rows):
        for i in pypto.loop(pypto.ceildiv(x.shape[0], 4)):
            out[i * 4 :, :] = x[i * 4 : (i + 1) * 4, :] * 2

    for count in (1, 4, 11):
        assert torch.equal(run(double, rows(count)), rows(count) * 2)
    assert len(graphs) == 1


@both_parsers
def test_state_is_carried_by_assignment_to_the_whole_slice(new_ir):
    @pypto.jit(new_ir=new_ir)
    def total(x: Rows, out: Any):
        acc = pypto.tensor()
        for i in pypto.loop(x.shape[0]):
            if pypto.is_loop_begin(i):
                acc[:] = x[i : i + 1]
            else:
                acc[:] = acc + x[i : i + 1]
            if pypto.is_loop_end(i):
                out[:] = acc

    assert torch.equal(run(total, rows(5), shape=[1, 8]), rows(5).sum(0, keepdim=True))


@both_parsers
def test_loop_unroll_covers_each_index_once(new_ir):
    @pypto.jit(new_ir=new_ir)
    def factors(out: Any):
        for i, k in pypto.loop_unroll(11, unroll_list=[2, 4]):
            for j in range(k):
                out[i + j] = k * 100 + i

    assert integers_of(factors, 11) == [400] * 4 + [404] * 4 + [208] * 2 + [110]


@both_parsers
def test_conditions_combine_and_scalars_merge(new_ir):
    def expected(i):
        if i < 2 or i == 7:
            value = 10
        elif not i % 2 and 3 < i <= 6:
            value = i * 3
        else:
            value = 1 if i > 4 else -i
        return value + max(i, 3) - min(i, 5, 4)

    @pypto.jit(new_ir=new_ir)
    def kernel(out: Any):
        for i in pypto.loop(9):
            out[i] = expected(i)

    assert integers_of(kernel, 9) == [expected(i) for i in range(9)]


def test_a_guarded_element_is_not_read():
    @pypto.jit
    def kernel(flags: Any, out: Any):
        for i in pypto.loop(4):
            out[i] = 1 if i < 2 and flags[i] > 0 else 0

    out = torch.zeros(4, dtype=torch.int32)
    kernel(torch.tensor([0, 5], dtype=torch.int32), out)
    assert out.tolist() == [0, 1, 0, 0]


def test_scalars_divide_towards_zero():
    @pypto.jit
    def kernel(out: Any):
        for i in pypto.loop(-7, -6):
            out[0], out[1], out[2] = i // 2, i / 2, i % 2

    assert integers_of(kernel, 3) == [-3, -3, -1]


def test_arms_are_merged_and_not_multiplied(graphs):
    @pypto.jit
    def kernel(x: Rows, out: Rows):
        for i in pypto.loop(x.shape[0]):
            row = x[i : i + 1]
            for bit in range(20):
                if i == bit:
                    row = row + float(bit)
            out[i:, :] = row

    assert torch.equal(run(kernel, rows(6)), rows(6) + torch.arange(6)[:, None])
    assert graphs[0].count("assemble") < 5


def test_arms_that_cannot_be_merged_still_compute():
    def scale_for(i):
        if i == 0:
            return 0.5
        return 4.0

    @pypto.jit
    def kernel(x: Rows, out: Rows):
        for i in pypto.loop(x.shape[0]):
            if i < 3:  # noqa: SIM108
                shift = 1.5 if i == 1 else scale_for(i)
            else:
                shift = -1.0
            out[i:, :] = x[i : i + 1] + shift

    assert torch.equal(run(kernel, rows(4)), rows(4) + torch.tensor([0.5, 1.5, 4, -1])[:, None])


def test_a_branch_can_choose_which_parameter_is_written():
    @pypto.jit
    def kernel(x: Rows, first: Rows, second: Rows):
        target = first if x.shape[0] > 2 else second
        target[0:, :] = x[0:1]

    first, second = torch.zeros(1, 8), torch.zeros(1, 8)
    kernel(rows(2), first, second)
    assert torch.equal(second, rows(2)[:1]) and not first.any()


@pytest.mark.parametrize("count", [1, 2, 6])
def test_rebound_tensors_reach_the_next_iteration(count):
    @pypto.jit
    def fibonacci(x: Rows, out: Any):
        a, b = x[0:1], x[0:1] + 1.0
        pair = [a, b]
        for _ in pypto.loop(x.shape[0] - 1):
            b, a = a + b, b
            pair = [pair[1], pair[0]]
        out[0:, :], out[1:, :], out[2:, :] = a, b, pair[0]

    a, b = rows(count)[0], rows(count)[0] + 1
    swapped = a if count % 2 else b
    for _ in range(count - 1):
        a, b = b, a + b
    assert torch.equal(run(fibonacci, rows(count), shape=[3, 8]), torch.stack([a, b, swapped]))


def test_the_old_parser_does_not_carry_a_rebound_tensor():
    @pypto.jit(new_ir=False)
    def kernel(x: Any, out: Any):
        acc = x + 0.0
        for _ in pypto.loop(5):
            acc = acc + 1.0
        out[:] = acc

    assert torch.equal(run(kernel, rows(2)), rows(2) + 1)


def test_a_parameter_that_is_rebound_to_itself_is_still_written():
    @pypto.jit
    def kernel(x: Any, out: Any):
        for i in pypto.loop(2):
            out = store(x[i : i + 1], i, out)

    def store(row, i, target):
        target[i:, :] = row
        return target

    assert torch.equal(run(kernel, rows(2)), rows(2))


@both_parsers
def test_a_counter_keeps_its_first_value_and_the_graph_says_so(new_ir, graphs):
    @pypto.jit(new_ir=new_ir)
    def kernel(out: Any):
        count = 5
        for i in pypto.loop(3):
            out[i] = count
            count += 2

    assert integers_of(kernel, 3) == [5, 5, 5]
    assert graphs[0].count("frozen") == 2


def test_a_counter_can_be_a_static_size():
    @pypto.jit
    def kernel(x: Any, out: Any):
        size = 2
        for _ in pypto.loop(3):
            out[0:, :] = pypto.view(x, [size, 8], [0, 0])
            size *= 2

    assert torch.equal(run(kernel, rows(4)), rows(4) * torch.tensor([1, 1, 0, 0])[:, None])


def test_a_called_function_rebinds_its_callers_tensor_within_the_arm():
    def bump(t):
        t = t + 1.0

    @pypto.jit
    def kernel(x: Rows, out: Rows):
        for i in pypto.loop(2):
            row = x[i : i + 1]
            if i == 0:
                bump(row)
                out[i:, :] = row
            else:
                out[i:, :] = row

    assert torch.equal(run(kernel, rows(2)), rows(2) + torch.tensor([[1], [0]]))


def test_rebinding_an_output_leaves_it_unwritten_and_the_graph_says_so(graphs):
    @pypto.jit
    def kernel(x: Any, out: Any):
        out += x

    assert not run(kernel, rows(2)).any()
    assert "shadows" in graphs[0]


def test_python_loops_and_jumps_are_unrolled():
    @pypto.jit
    def kernel(out: Any):
        at = 0
        while True:
            at += 1
            if at == 2:
                continue
            if at > 3:
                break
            out[at] = sum([n for n in range(at + 1)])  # noqa: C416

    assert integers_of(kernel, 4) == [-1, 1, -1, 6]


def test_a_loop_body_restores_the_tile_shape():
    seen = []

    @pypto.jit
    def kernel(out: Any):
        pypto.set_vec_tile_shapes(4)
        for i in pypto.loop(2):
            pypto.set_vec_tile_shapes(16)
            if i == 0:
                pypto.set_vec_tile_shapes(32)
            seen.append(pypto.get_vec_tile_shapes())
        seen.append(pypto.get_vec_tile_shapes())

    integers_of(kernel, 1)
    assert seen == [[16], [4]] and pypto.get_vec_tile_shapes() == [8, 8]


def test_tracing_follows_every_path_and_records_what_they_share_once(graphs):
    x, out = pypto.tensor([-1, 8], pypto.DT_FP32), pypto.tensor([-1, 8], pypto.DT_FP32)
    count = x.shape[0]
    with pypto.function("traced", x, out):
        for i in pypto.loop(count):
            row = pypto.neg(x[i : i + 1])
            for j in pypto.loop(3):
                if pypto.cond(j == 1):
                    row[:] = row * 2.0
            if pypto.cond(i < 2):
                row = row + 1.0
            if pypto.cond(i % 2):
                row = row + 10.0
            out[i:, :] = row

    result = torch.zeros(4, 8)
    pypto.runtime._device_run_once_data_from_host(pypto.from_torch(rows(4)), pypto.from_torch(result))
    assert torch.equal(result, rows(4) * -2 + torch.tensor([[1], [11], [0], [10]]))
    assert graphs[0].count(" = loop start") == 2 and graphs[0].count(" = view %") == 1


@both_parsers
@pytest.mark.parametrize("count", [1, 2, 4, 5])
def test_what_a_loop_assigned_last_is_read_after_it(new_ir, count):
    @pypto.jit(new_ir=new_ir)
    def kernel(x: Rows, out: Any):
        for i in pypto.loop(x.shape[0]):
            scale = 2.0 if i % 2 else 3.0
            last = x[i : i + 1] * scale
        out[:] = last

    assert torch.equal(run(kernel, rows(count), shape=[1, 8]), rows(count)[-1:] * (3 if count % 2 else 2))


@pytest.mark.parametrize("count", [1, 4, 5])
def test_a_stage_of_loop_unroll_that_never_runs_assigns_nothing(count):
    @pypto.jit
    def kernel(x: Rows, out: Any):
        for i, k in pypto.loop_unroll(x.shape[0], unroll_list=[4]):
            last = x[i + k - 1 : i + k]
        out[:] = last

    assert torch.equal(run(kernel, rows(count), shape=[1, 8]), rows(count)[-1:])


def test_separate_branches_assign_one_variable():
    @pypto.jit
    def kernel(x: Rows, out: Rows):
        for i in pypto.loop(3):
            if i == 2:
                row = x[i : i + 1]
            if i == 1:
                row = x[i : i + 1] * 2.0
            if i == 0:
                row = x[i : i + 1] * 3.0
            out[i:, :] = row

    assert torch.equal(run(kernel, rows(3)), rows(3) * torch.tensor([[3], [2], [1]]))
