"""Compiled graphs, written as text, on the machine. NumPy gives the expected values."""

import itertools
import re

import numpy as np
import pytest

from tileprobe import _core

SITES = "".join(f'@{line} = op "kernel.py":{line}\n' for line in range(1, 10))


def graph_of(parameters: str, body: str):
    return _core.ir.Graph.from_text(f"tileprobe_ir 1\ngraph kernel({parameters}) {{\n{body}\n}}\n{SITES}")


def sync(source: str, target: str) -> str:
    return f"set_flag from={source}, to={target}, id=0\nwait_flag from={source}, to={target}, id=0"


def checks(result) -> list[str]:
    return [fault["check"] for fault in result["faults"]]


def run(parameters: str, body: str, *arrays, **options):
    return _core.passes.run(graph_of(parameters, body), arrays, **options)


def numbers(*shape: int, dtype=np.float32):
    return np.random.default_rng(len(shape)).integers(-8, 8, shape).astype(dtype)


ARGUMENTS = """
%x = argument index=0, dtype=fp32, rank=2
%y = argument index=1, dtype=fp32, rank=2
%from = argument index=0
%to = argument index=1
"""
# Four rows of y become twice four rows of x.
DOUBLE = f"""function id=0 {{ {ARGUMENTS}
%a = copy_in %x, shape=[4, 8], offsets=[%from, 0], valid=[4, 8], magic=1 : fp32[4, 8] in ub at 0 @1
{sync("MTE2", "V")}
%b = add %a, %a, magic=2 : fp32[4, 8] in ub at 128 @2
{sync("V", "MTE3")}
copy_out %y, %b, offsets=[%to, 0], magic=3 @3
}}
"""
PAIR = "%in: fp32[?, 8], %out: fp32[?, 8]"


def call(number: int, source: str, target: str, rows=(0, 0), after=()) -> str:
    scalars = f"[{rows[0]}, {rows[1]}]"
    return f"call %{source}, %{target}, callee=0, scalars={scalars}, id={number}, core=vector, after={list(after)}\n"


def over_rows(body: str) -> str:
    return f"%rows = size %in, axis=0\n%i = loop start=0, stop=%rows, step=4 {{\n{body}}}\n"


def temporary(name: str, address: int | None = None) -> str:
    place = "" if address is None else f" : fp32[4, 8] in global at {address}"
    return f"%{name} = declare dtype=fp32, shape=[4, 8]{place}\n"


def doubled(body: str, rows: int = 4, function: str = DOUBLE, **options):
    x, y = numbers(rows, 8), np.zeros((rows, 8), np.float32)
    return x, y, run(PAIR, function + body, x, y, **options)


TWO_STEPS = over_rows(temporary("t", 0) + call(0, "in", "t", ("%i", 0)) + call(1, "t", "out", (0, "%i"), [0]))


def test_independent_iterations_are_stitched_and_spread_over_all_cores():
    x, y, result = doubled(TWO_STEPS, rows=4 * 600)
    np.testing.assert_array_equal(y, 4 * x)
    assert result["faults"] == []
    tasks = result["tasks"]
    assert sorted(task["serial"] for task in tasks) == list(range(1200))
    assert {task["sequence"] for task in tasks} == {0, 1}
    assert len({task["core"] for task in tasks}) > 16
    by_serial = {task["serial"]: task for task in tasks}
    assert all(by_serial[n]["end"] <= by_serial[n + 1]["start"] for n in range(0, 1200, 2))
    for core in {task["core"] for task in tasks}:
        own = [task for task in tasks if task["core"] == core]
        assert all(first["end"] <= second["start"] for first, second in itertools.pairwise(own))


def test_the_seed_varies_the_order_and_not_the_result():
    orders = []
    for seed in (1, 2, 1):
        x, y, result = doubled(TWO_STEPS, rows=64, seed=seed)
        np.testing.assert_array_equal(y, 4 * x)
        orders.append([task["serial"] for task in result["tasks"]])
    assert orders[0] == orders[2] != orders[1]


@pytest.mark.parametrize("seed", range(12))
def test_bodies_that_meet_in_any_way_keep_their_order(seed):
    random = np.random.default_rng(seed)
    shapes = {"in": (16, 8), "out": (16, 8), "wide": (8, 16)}
    memory = numbers(24, 8)
    shift = random.integers(0, 9)

    def views(rows):
        return {"in": rows[:16], "out": rows[shift : shift + 16], "wide": rows[shift : shift + 16].reshape(8, 16)}

    expected, body = memory.copy(), "%wide = alias %out, shape=[8, 16]\n"
    for number in range(40):
        source, target = random.choice(list(shapes), 2)
        first, second = (random.integers(0, shapes[name][0] - 3) for name in (source, target))
        body += f"if condition=1 {{\n{call(number, source, target, (first, second))}}} else {{\n}}\n"
        views(expected)[target][second : second + 4, :8] = 2 * views(expected)[source][first : first + 4, :8]
    result = run(PAIR, DOUBLE + body, views(memory)["in"], views(memory)["out"], seed=seed + 1)
    np.testing.assert_array_equal(memory, expected)
    assert result["faults"] == []


@pytest.mark.parametrize("seed", range(4))
def test_arguments_that_overlap_are_ordered_inside_a_body_without_a_complaint(seed):
    x = numbers(12, 8)
    expected = np.concatenate([x[:4], 2 * x[:4], 4 * x[:4]])
    result = run(PAIR, DOUBLE + call(0, "in", "out", (0, 4)) + call(1, "in", "out", (4, 8)), x, x, seed=seed)
    np.testing.assert_array_equal(x, expected)
    assert result["faults"] == []


def test_the_control_cpu_waits_for_an_element_that_a_task_writes_or_reads():
    body = call(0, "in", "out") + "%n = element %out, index=[0, 1]\nset_element %in, index=[0, 0], value=%n\n"
    body += call(1, "in", "out", (0, 4)) + "set_element %in, index=[0, 0], value=99\n"
    x, y = np.arange(32, dtype=np.int32).reshape(4, 8), np.zeros((8, 8), np.int32)
    result = run(PAIR.replace("fp32", "int32"), DOUBLE.replace("fp32", "int32") + body, x, y)
    assert (y[0, 0], y[4, 0], x[0, 0]) == (0, 4, 99)
    assert [task["sequence"] for task in result["tasks"]] == [0, 1]


def test_a_kernels_own_overrun_is_the_interpreters_fault_and_no_hazard():
    x, y, result = doubled(over_rows(call(0, "in", "out", ("%i", "%i"))), rows=6)
    np.testing.assert_array_equal(y, 2 * x)
    assert checks(result) == ["view-overread", "tensor-overrun"]
    assert result["hazards"] == []


def hazard(result, *keys):
    (only,) = result["hazards"]
    assert checks(result) == [only["check"]]
    return tuple(only[key] for key in ("check", *keys))


def test_a_dropped_flag_is_a_race_between_two_nodes():
    racing = DOUBLE.replace(sync("V", "MTE3"), "")
    _, _, result = doubled(call(7, "in", "out"), function=racing)
    assert hazard(result, "node", "other", "call") == ("pipe-race", 3, 2, 7)
    assert result["faults"][0]["lines"] == [3, 2]
    assert doubled(call(7, "in", "out"), function=racing, settled="addresses")[2]["faults"] == []


def test_flags_that_do_not_pair_are_found():
    def found(old: str, new: str) -> list[str]:
        return checks(doubled(call(0, "in", "out"), function=DOUBLE.replace(old, new))[2])

    assert found("set_flag from=V, to=MTE3, id=0", "") == ["deadlock"]
    assert found("wait_flag from=V, to=MTE3, id=0", "") == ["unpaired-flag", "pipe-race"]
    assert found("to=V, id=0", "to=V, id=8") == ["unpaired-flag"]


def test_one_pipe_races_with_itself_without_a_barrier():
    def twice(between: str):
        function = DOUBLE.replace("%b = add %a, %a", f"%c = neg %a : fp32[4, 8] in ub at 256\n{between}\n%b = neg %c")
        return doubled(call(0, "in", "out"), function=function)[2]

    assert checks(twice("")) == ["pipe-race"]
    assert checks(twice("barrier pipe=V")) == []


def test_a_load_after_a_store_of_one_task_races_only_where_their_boxes_meet():
    late_load = "%c = copy_in %y, shape=[4, 8], offsets=[%from, 0], valid=[2, 8], magic=4 : fp32[4, 8] in ub at 256\n}"

    def reading(row: int, between: str = ""):
        return doubled(call(0, "in", "out", (row, 4)), 8, DOUBLE.replace("}", f"{between}\n{late_load}"))[2]

    assert hazard(reading(3), "node", "other") == ("pipe-race", 4, 3)
    assert checks(reading(2)) == checks(reading(3, sync("MTE3", "MTE2"))) == []


def test_a_tile_that_another_overwrites_is_found_and_gives_wrong_numbers():
    clobber = "%c = full dtype=fp32, shape=[2, 8], value=1.0, magic=9 : fp32[2, 8] in ub at 64 @9\nbarrier pipe=V\n%b ="
    x, y, result = doubled(call(0, "in", "out"), function=DOUBLE.replace("%b =", clobber))
    assert hazard(result, "node", "other") == ("operand-overlap", 2, 9)
    np.testing.assert_array_equal(y, np.concatenate([2 * x[:2], np.full((2, 8), 2)]))


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        (0, []),
        (32, ["operand-overlap"]),
        (130, ["misaligned-address"]),
        (196_512, ["capacity"]),
        (2**63 - 1, ["capacity"]),
    ],
)
def test_where_a_result_may_lie(address, expected):
    x, y, result = doubled(call(0, "in", "out"), function=DOUBLE.replace("at 128", f"at {address}"))
    assert checks(result) == expected
    np.testing.assert_array_equal(y, 2 * x)


@pytest.mark.parametrize("seed", range(4))
def test_a_dropped_dependency_is_found_under_any_schedule(seed):
    body = temporary("t") + call(5, "in", "t") + call(6, "t", "out")
    result = doubled(body, seed=seed)[2]
    assert hazard(result, "call", "other_call", "node", "other") == ("core-race", 6, 5, 1, 3)
    assert result["faults"][0]["lines"] == [1, 3]
    assert doubled(body, settled="syncs")[2]["faults"] == []


def test_dependencies_are_transitive():
    chain = "".join(call(n, "in", "out", (0, 4 * n), [n - 1]) for n in range(1, 30))
    body = temporary("t") + call(0, "in", "t") + chain + call(30, "t", "out", after=[29])
    assert doubled(body, rows=120)[2]["faults"] == []
    assert hazard(doubled(body.replace("[14]", "[]"), rows=120)[2], "call", "other_call") == ("core-race", 30, 0)


def test_tasks_whose_tiles_overlap_only_in_padding_or_in_atomic_sums_do_not_race():
    body = call(0, "in", "out", (0, 0)) + call(1, "in", "out", (0, 2))
    assert checks(doubled(body, 8)[2]) == ["core-race"]
    assert checks(doubled(body, 8, DOUBLE.replace("valid=[4, 8]", "valid=[2, 8]"))[2]) == []
    x, y, result = doubled(body, 8, DOUBLE.replace("magic=3", "atomic=1"))
    assert result["faults"] == []
    np.testing.assert_array_equal(y[2:4], 2 * (x[2:4] + x[:2]))


def test_a_cycle_of_waits_is_a_deadlock():
    result = doubled(call(0, "in", "out", after=[1]) + call(1, "in", "out", (4, 4), [0]), rows=8)[2]
    assert hazard(result, "call", "other_call") == ("deadlock", 0, 1)


def test_workspace_is_shared_only_after_its_last_reader():
    def sharing(after: list[int]):
        body = temporary("s", 0) + temporary("t", 64) + call(0, "in", "s") + call(1, "s", "out", after=[0])
        return doubled(body + call(2, "in", "t", (4, 0), after) + call(3, "t", "out", (0, 4), [2]), rows=8)

    x, y, result = sharing([1])
    assert result["faults"] == []
    np.testing.assert_array_equal(y, 4 * x)
    assert hazard(sharing([0])[2], "call", "other_call") == ("operand-overlap", 2, 1)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (" at 128", "", "has no address"),
        ("in ub at 128", "in l1 at 0", "both UB and"),
        ("core=vector", "core=cube", "lacks the memories"),
        ("core=vector", "core=3", "needs `core=cube`"),
        ("to=V", "to=W", "names the pipe `W`"),
        ("after=[0]", "after=[4]", "not in its body"),
        ("id=1", "id=0", "`id` of another"),
        ("%rows =", "%z = clone %in\n%rows =", "lies in no task"),
        ("copy_out %y", "copy_out %a", "writes into a tile"),
        ("global at 0", f"global at {2**63 - 1}", "past the end of any workspace"),
        ("global at 0", "global at 2", "middle of an element"),
        ("call %t", "if condition=1 {\n} else {\n}\ncall %t", "workspace of another body"),
    ],
)
def test_a_graph_in_another_form_is_refused_before_anything_is_written(old, new, cause):
    y = np.zeros((4, 8), np.float32)
    with pytest.raises(_core.InputError, match=re.escape(cause)):
        run(PAIR, (DOUBLE + TWO_STEPS).replace(old, new), numbers(4, 8), y)
    assert not y.any()


@pytest.mark.parametrize(("a_trans", "b_trans"), list(itertools.product((0, 1), repeat=2)))
@pytest.mark.parametrize("dtype", ["int8", "fp16", "fp32"])
def test_the_cube_multiplies_through_its_fractals(dtype, a_trans, b_trans):
    m, k, n, half = 19, 80, 37, 40
    wide = "int32" if dtype == "int8" else "fp32"

    def load(name: str, shape: list[int], address: int) -> str:
        place = f"{dtype}{shape} in l1 at {address}"
        return f"%{name}1 = copy_in %{name}, shape={shape}, offsets=[0, 0], valid={shape} : {place}"

    def factors(step: int) -> str:
        text = ""
        for name, shape, offsets, order in (
            ("a", [m, half], [0, step * half], a_trans),
            ("b", [half, n], [step * half, 0], b_trans),
        ):
            shape, offsets = (shape[::-1], offsets[::-1]) if order else (shape, offsets)
            place = f"{dtype}{shape} in l0{name} at {step * 16384}"
            text += f"%{name}0_{step} = view %{name}1, shape={shape}, offsets={offsets} : {place}\n"
        return text

    form = f"dtype={wide}, a_trans={a_trans}, b_trans={b_trans} : {wide}[{m}, {n}] in l0c at 0"
    body = f"""function id=0 {{
    %a = argument index=0, dtype={dtype}, rank=2
    %b = argument index=1, dtype={dtype}, rank=2
    %bias = argument index=2, dtype={wide}, rank=2
    %c = argument index=3, dtype={wide}, rank=2
    {load("a", [k, m] if a_trans else [m, k], 0)}
    {load("b", [n, k] if b_trans else [k, n], 32768)}
    %start = copy_in %bias, shape=[1, {n}], offsets=[0, 0], valid=[1, {n}] : {wide}[1, {n}] in bias at 64
    {sync("MTE2", "MTE1")}
    {factors(0)}{factors(1)}{sync("MTE1", "M")}
    %first = matmul %a0_0, %b0_0, %start, {form}
    barrier pipe=M
    %sum = matmul %a0_1, %b0_1, %first, {form}
    {sync("M", "FIX")}
    copy_out %c, %sum, offsets=[0, 0]
    }}
    call %p, %q, %r, %s, callee=0, scalars=[], id=0, core=cube"""
    narrow, broad = (np.dtype(name.replace("fp", "float")) for name in (dtype, wide))
    a, b, bias, c = (
        numbers(m, k, dtype=narrow),
        numbers(k, n, dtype=narrow),
        numbers(1, n, dtype=broad),
        np.zeros((m, n), broad),
    )
    arrays = [a.T.copy() if a_trans else a, b.T.copy() if b_trans else b, bias, c]
    parameters = f"%p: {dtype}[?, ?], %q: {dtype}[?, ?], %r: {wide}[?, ?], %s: {wide}[?, ?]"
    result = run(parameters, body, *arrays)
    assert (result["faults"], result["tasks"][0]["kind"]) == ([], "cube")
    np.testing.assert_array_equal(c, a.astype(np.int64) @ b.astype(np.int64) + bias)
    for pipes in (("MTE2", "MTE1"), ("MTE1", "M"), ("M", "FIX")):
        assert set(checks(run(parameters, body.replace(sync(*pipes), ""), *arrays))) == {"pipe-race"}
