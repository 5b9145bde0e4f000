"""Faulty passes of one's own, at every level. Verification must name each, and the node that it spoilt.

A fault edits the graph and gives that node. One that gives a pair has made a race, which shows at either of the two.
"""

import json

import pytest
import torch

import tileprobe.pypto as pypto
from tileprobe import passes
from tileprobe.pypto.compiler import WrongPass

Rows = pypto.Tensor([pypto.DYNAMIC, 64], pypto.DT_FP32)
Matrix = pypto.Tensor([pypto.STATIC, pypto.STATIC], pypto.DT_FP32)


@pypto.frontend.jit
def softmax(x: Rows, y: Rows, out: Rows):
    pypto.set_vec_tile_shapes(4, 64)
    for row in pypto.loop(0, x.shape[0], 8):
        a = pypto.view(x, [8, 64], [row, 0])
        b = pypto.view(y, [8, 64], [row, 0])
        difference = a - b
        weights = pypto.exp(difference * 0.5)
        total = pypto.sum(weights, -1, keepdim=True)
        pypto.assemble(weights / total + a, [row, 0], out)


@pypto.frontend.jit
def two_products(x: Matrix, y: Matrix, out: Matrix):
    pypto.set_vec_tile_shapes(32, 64)
    pypto.set_cube_tile_shapes([32, 32], [32, 64], [32, 32])
    first = pypto.matmul(x, y, pypto.DT_FP32)
    second = pypto.matmul(pypto.abs(first), y, pypto.DT_FP32)
    out[:] = second - first


@pypto.frontend.jit
def running_sum(x: Matrix, y: Matrix, out: Matrix):
    pypto.set_vec_tile_shapes(8, 64)
    total = x * y
    for _ in pypto.loop(3):
        total[:] = total - y
    out[:] = total


ROWS = {softmax: 22, two_products: 64, running_sum: 8}
FAULTS = []


def fault(after, kernel=softmax):
    return lambda function: FAULTS.append(pytest.param(function, after, kernel, id=function.__name__)) or function


def launch(kernel):
    x, y = torch.randn(2, ROWS[kernel], 64, generator=torch.Generator().manual_seed(0))
    out = torch.zeros_like(x)
    kernel(x, y, out)
    return x, y, out


def finding_of(function, after, kernel, **keywords):
    with (
        passes.insert(function, after=after, name="Planted", **keywords),
        passes.options(verify=True),
        pytest.raises(WrongPass) as caught,
    ):
        launch(kernel)
    report = json.loads(caught.value.report.to_json())
    assert [stage["name"] for stage in report["stages"] if stage["result"] == "wrong"] == ["Planted"]
    (finding,) = report["findings"]
    assert (finding["cause"], finding["location"]["pass"]) == ("compiler-pass", "Planted")
    return finding


def forward(graph, node, value):
    graph.replace_uses(node.result, value)
    node.remove()


@fault("tensor_graph")
def other_operation(graph):
    (node,) = graph.nodes("sub")
    node.operation = "add"
    return node


@fault("tensor_graph")
def swapped_operands(graph):
    (node,) = graph.nodes("sub")
    node.operands.reverse()
    return node


@fault("AutoCast")
def misfolded_constant(graph):
    (node,) = graph.nodes("full")
    node.attributes["value"] = 0.5001
    return node


@fault("AutoCast")
def dropped_operation(graph):
    (node,), (reader,) = graph.nodes("mul"), graph.nodes("exp")
    forward(graph, node, node.operands[0])
    return reader


@fault("RemoveDeadOp")
def added_operation(graph):
    (node,) = graph.nodes("sub")
    added = node.insert_after("abs", node.result)
    graph.replace_uses(node.result, added.result)
    return added


@fault("RemoveDeadOp")
def needless_narrowing(graph):
    (node,) = graph.nodes("exp")
    down = node.insert_after("cast", node.result, dtype="bf16")
    up = down.insert_after("cast", down.result, dtype="fp32")
    graph.replace_uses(node.result, up.result)
    down.operands = [node.result]
    return up


@fault("CommonOperationEliminate")
def unlike_loads_taken_for_one(graph):
    _, b = graph.nodes("view")
    graph.nodes("add")[0].operands[1] = b.result
    return graph.nodes("add")[0]


@fault("RemoveDeadOp")
def short_loop(graph):
    (loop,) = graph.nodes("loop")
    loop.attributes["stop"] -= 8
    return loop


@fault("RemoveDeadOp")
def other_reduction(graph):
    (node,) = graph.nodes("reduce")
    node.attributes["kind"] = "max"
    return node


@fault("RemoveDeadOp", two_products)
def transposed_operand(graph):
    node = graph.nodes("matmul")[1]
    node.attributes["b_trans"] = 1
    return node


@fault("AutoCast", running_sum)
def other_operation_in_a_variable(graph):
    (node,) = graph.nodes("mul")
    node.operation = "add"
    return node


@fault("ExpandFunction")
def load_of_another_tile(graph):
    node = [load for load in graph.nodes("view") if load.operands[0] is graph.parameters[1]][-1]
    node.attributes["offsets"][0] = 0
    return node


@fault("MergeViewAssemble")
def store_at_another_offset(graph):
    first, second = graph.nodes("assemble")
    second.attributes["offsets"] = first.attributes["offsets"]
    return second


@fault("MergeViewAssemble")
def dropped_store(graph):
    node = graph.nodes("assemble")[1]
    node.remove()
    return node


@fault("InferDynShape")
def wrong_valid_shape(graph):
    node = graph.nodes("view")[0]
    node.attributes["valid"][1] = 60
    return node


@fault("InferDynShape", two_products)
def broken_chain_over_k(graph):
    node = next(each for each in graph.nodes("matmul") if len(each.operands) == 3)
    del node.operands[2]
    return node


@fault("GraphPartition", two_products)
def store_that_adds(graph):
    node = graph.nodes("assemble")[0]
    node.attributes["atomic"] = 1
    return node


@fault("GenerateMoveOp")
def copy_from_another_tensor(graph):
    node = next(each for each in graph.nodes("copy_in") if each.operands[0] is graph.parameters[1])
    node.operands[0] = graph.parameters[0]
    return node


@fault("SubgraphToFunction", two_products)
def dropped_call(graph):
    node = graph.nodes("call")[-1]
    node.remove()
    return node


@fault("SubgraphToFunction", two_products)
def call_with_another_tensor(graph):
    call = graph.nodes("call")[0]
    call.operands = [graph.parameters[0] if each is graph.parameters[1] else each for each in call.operands]
    return call


@fault("OoOSchedule", two_products)
def wrong_slice_of_l1(graph):
    node = next(each for each in graph.nodes("view") if each.result.space == "l0a" and each.attributes["offsets"][1])
    node.attributes["offsets"][1] = 0
    return node


@fault("AllocateMemory")
def overlapping_addresses(graph):
    a, b = graph.nodes("copy_in")[:2]
    b.result.address = a.result.address
    return b


@fault("CodegenPreproc")
def addresses_that_overlap_in_part(graph):
    node, load = graph.nodes("reduce")[0], graph.nodes("add")[0].operands[1]
    node.result.address = load.address + 64
    return node


@fault("AllocateMemory")
def address_past_the_buffer(graph):
    node = graph.nodes("reduce")[0]
    node.result.address = 192 * 1024
    return node


def drop_flags(graph, source, target):
    for node in graph.nodes("set_flag", "wait_flag"):
        if (node.attributes["from"], node.attributes["to"]) == (source, target):
            node.remove()


@fault("InsertSync")
def dropped_sync_after_loads(graph):
    drop_flags(graph, "MTE2", "V")
    return graph.nodes("sub")[0]


@fault("InsertSync")
def dropped_sync_before_the_store(graph):
    drop_flags(graph, "V", "MTE3")
    return graph.nodes("copy_out")[0]


@fault("InsertSync", two_products)
def dropped_sync_on_the_cube(graph):
    drop_flags(graph, "MTE1", "M")
    return graph.nodes("matmul")[0]


@fault("CodegenPreproc")
def wait_without_a_set(graph):
    node = graph.nodes("set_flag")[0]
    node.remove()
    pipes = [node.attributes[key] for key in ("from", "to", "id")]
    return next(
        each for each in graph.nodes("wait_flag") if [each.attributes[k] for k in ("from", "to", "id")] == pipes
    )


def copies_of(graph, call):
    (function,) = (each for each in graph.nodes("function") if each.attributes["id"] == call.attributes["callee"])
    return function.blocks[0].nodes("copy_in", "copy_out")


@fault("InferDependencies", two_products)
def dropped_dependency(graph):
    call = graph.nodes("call")[-1]
    call.attributes["after"] = []
    return [call, *copies_of(graph, call)]


@fault("GlobalMemoryReuse", two_products)
def overlapping_workspace(graph):
    first, second = graph.nodes("declare")[:2]
    second.result.address = first.result.address
    stores = [node for node in graph.nodes("copy_out") if node.line == second.line]
    return [second, *stores]


@pytest.mark.parametrize(("plant", "after", "kernel"), FAULTS)
def test_a_fault_is_traced_to_its_pass_and_its_node(plant, after, kernel):
    spoilt = []

    def planted(graph):
        nodes = plant(graph)
        spoilt.extend(nodes if isinstance(nodes, list) else [nodes])

    finding = finding_of(planted, after, kernel)
    evidence = finding["evidence"]
    expected = [(node.operation, node.attributes.get("magic", evidence.get("magic")), node.line) for node in spoilt]
    assert (evidence.get("operation"), evidence.get("magic"), finding["location"]["line"]) in expected, finding
    assert "not the vendor's" in finding["fix"]


def test_the_finding_gives_the_nodes_inputs_and_the_first_wrong_value():
    finding = finding_of(lambda graph: other_operation(graph) and None, "AutoCast", softmax)
    assert finding["evidence"]["inputs"].count("fp32[8, 64] from `view` at test_planted_passes.py:") == 2
    assert "in place of" in finding["label"]
    assert "elements of `out` differ" in finding["seen"]


def test_a_fault_is_found_beside_a_harmless_change_of_rounding():
    def both(graph):
        split_the_sum(graph)
        graph.nodes("add")[-1].operation = "sub"

    assert finding_of(both, "AutoCast", softmax)["evidence"]["operation"] == "sub"


def split_the_sum(graph):
    (node,) = graph.nodes("reduce")
    parts = [
        node.insert_before("view", node.operands[0], shape=[8, width], offsets=[0, start])
        for start, width in ((0, 23), (23, 41))
    ]
    sums = [node.insert_before("reduce", part.result, **node.attributes).result for part in parts]
    forward(graph, node, node.insert_before("add", *sums).result)


def test_a_pass_that_reorders_a_sum_is_blamed_only_if_it_promised_every_bit():
    _, _, plain = launch(softmax)
    with passes.insert(split_the_sum, after="AutoCast"), passes.options(verify=True):
        x, y, out = launch(softmax)
    assert not torch.equal(out, plain)
    torch.testing.assert_close(out, torch.softmax((x - y) * 0.5, -1) + x)
    assert finding_of(split_the_sum, "AutoCast", softmax, keeps_bits=True)["evidence"]["operation"] in ("add", "reduce")
