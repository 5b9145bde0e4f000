"""The files of `compile_debug_mode=1`. NumPy executes them from the schema alone."""

import json
import operator
import re

import numpy as np
import pytest
import torch

import tileprobe.pypto as pypto
from tileprobe import _core

Rows = pypto.Tensor([pypto.DYNAMIC, 32], pypto.DT_FP32)
Square = pypto.Tensor([32, 32], pypto.DT_FP32)


def kernel(x: Rows, w: Square, out: Rows):
    pypto.set_vec_tile_shapes(8, 32)
    pypto.set_cube_tile_shapes([16, 16], [16, 32], [32, 32])
    for i in pypto.loop(0, x.shape[0], 16, name="rows/ä"):
        pypto.set_semantic_label('the "scores"')
        scores = pypto.matmul(x[i : i + 16, :], w, pypto.DT_FP32, b_trans=True)
        if i == 16:
            out[i:, :] = pypto.maximum(scores, float("-inf")) * -0.5
        else:
            out[i:, :] = scores - pypto.sum(scores, -1, True)


def inputs():
    generator = torch.Generator().manual_seed(0)
    return [torch.randint(-3, 4, shape, generator=generator).float() for shape in ((37, 32), (32, 32), (37, 32))]


def dump(folder, function=kernel, tensors=None, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TILE_FWK_OUTPUT_DIR", str(folder))
        pypto.jit(function, debug_options=options)(*(tensors or inputs()))
    (output,) = folder.glob("output_*")
    return output


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    return dump(tmp_path_factory.mktemp("graphs"), compile_debug_mode=1)


def function_in(file):
    (function,) = json.loads(file.read_text())["functions"]
    return function


def operations_in(output, pattern):
    return [operation for file in output.glob(pattern) for operation in function_in(file)["operations"]]


OPERATORS = {3: operator.add, 4: operator.sub, 5: operator.mul, 6: lambda a, b: int(a / b), 8: operator.eq}
OPERATORS |= {10: operator.lt, 12: operator.gt, 14: min, 15: max}
ELEMENTWISE = {"SUB": np.subtract, "MUL": np.multiply, "ADD": np.add, "MAXIMUM": np.maximum}


class Executor:
    """A tile is its valid box."""

    def __init__(self, program, arguments, bodies):
        self.by_hash = {function["hash"]: function for function in program["functions"]}
        self.bodies = bodies  # They replace the program's, by name.
        entry = self.by_hash[program["entryhash"]]
        names = {raw["rawmagic"]: raw["symbol"] for raw in entry["rawtensors"] if "symbol" in raw}
        self.slots = {slots[0]: arguments[names[magic]] for magic, slots in entry["incasts"] + entry["outcasts"]}
        self.symbols = {f"ARG_{name}": array for name, array in arguments.items()}
        self.run(entry, self.slots)

    def value(self, items, scalars=()):
        tag, head = next(items), next(items)
        if tag < 2:
            return self.symbols.get(head, head) if tag else (head + 2**63) % 2**64 - 2**63
        operands = [self.value(items, scalars) for _ in range(next(items) if head == 16 else 2)]
        if head != 16:
            return OPERATORS[head](*operands)
        return scalars[operands[1]] if operands[0] == "RUNTIME_COA_GET_PARAM" else operands[1].shape[operands[2]]

    def box(self, operation, scalars):
        """The offsets and the valid shape."""
        attr = operation["attr"]
        numbers = [self.value(iter(item), scalars) for item in attr if isinstance(item, list)]
        if operation["opcode"] not in ("VIEW", "ASSEMBLE"):
            return numbers[: attr[2]], numbers[3 * attr[2] :]
        dynamic = attr[2 + attr[1]]
        return numbers[:dynamic] or attr[2 : 2 + attr[1]], numbers[dynamic:]

    def run(self, function, slots, scalars=()):
        if function["functype"] == 3:
            return self.loop(function)
        shapes = {tensor["magic"]: tensor["shape"] for tensor in function["tensors"]}
        casts = {magic: slot for magic, (slot,) in function["incasts"] + function["outcasts"]}
        held = {magic: slots[slot] for magic, slot in casts.items() if slot in slots}
        for operation in function["operations"]:
            if operation["opcode"] == "CALL" and function["graphtype"] != 2:
                self.call(operation)
                continue
            for magic in operation["ooperands"]:
                if magic not in held:
                    held[magic] = np.full(shapes[magic], np.nan, np.float32)
            self.step(operation, held, shapes, scalars)
            slots.update({casts[magic]: held[magic] for magic in operation["ooperands"] if magic in casts})

    def call(self, operation):
        lowered, plain = (self.by_hash[str(key)] for key in (operation["calleehash"], operation["attr"][0]))
        self.run(self.bodies.get(plain["func_magicname"], lowered), self.slots)

    def loop(self, function):
        dynamic = function["dynamic"]
        for index in range(*(self.value(iter(dynamic[key])) for key in ("begin", "end", "step"))):
            self.symbols[dynamic["itername"]] = index
            paths = dict(dynamic.get("paths", []))
            for call in function["operations"]:
                if all(bool(self.value(iter(test))) == truth for test, truth in paths.get(call["opmagic"], [])):
                    self.call(call)
                    break

    def step(self, operation, held, shapes, scalars):
        opcode, named = operation["opcode"], operation.get("op_attr", {})
        operands = [held[magic] for magic in operation["ioperands"]]
        result = (operation["ooperands"] or [None])[0]

        def number(item):
            return self.value(iter(item["expression"]), scalars) if isinstance(item, dict) else item

        if opcode == "CALL":
            tensors = {slot: held[magic] for slot, magic in enumerate(named["tileprobe_arguments"])}
            numbers = [self.value(iter(item)) for item in operation["attr"][3:]]
            self.run(self.by_hash[operation["calleehash"]], tensors, numbers)
        elif opcode in ("VIEW", "COPY_IN", "L1_TO_L0A", "L1_TO_L0B"):
            offsets, valid = self.box(operation, scalars)
            sizes = np.clip(valid or shapes[result], 0, shapes[result])
            held[result] = operands[0][tuple(map(slice, offsets, offsets + sizes))].copy()
        elif opcode in ("ASSEMBLE", "COPY_OUT"):
            offsets = np.array(self.box(operation, scalars)[0])
            held[result][tuple(map(slice, offsets, offsets + operands[0].shape))] = operands[0]
        elif opcode in ("A_MUL_B", "A_MULACC_B"):
            held[result] = operands[0] @ (operands[1].T if named["op_attr_trans_b"] else operands[1]) + sum(
                operands[2:]
            )
        elif opcode == "ROWSUM_SINGLE":
            held[result] = operands[0].sum(named["op_attr_AXIS"], keepdims=True)
        elif opcode == "VEC_DUP":
            held[result] = np.float32(
                named["SCALAR"]["value"] if "SCALAR" in named else named["tileprobe_value"]["real"]
            )
        elif opcode == "X_SCALAR":
            self.symbols[named["tileprobe_symbol"]] = number(named["tileprobe_value"])
        elif opcode == "X_VALID_SIZE":
            self.symbols[named["tileprobe_symbol"]] = operands[0].shape[named["op_attr_AXIS"]]
        elif opcode == "X_BIND":
            held[result] = operands[0]
        elif not opcode.startswith(("SYNC_", "BAR.", "X_DECLARE")):
            held[result] = ELEMENTWISE[opcode](*operands)


@pytest.mark.parametrize("stage", ["", "*/Before_*_ExpandFunction_*", "*/After_*_GraphPartition_*", "*/Before_*_Subg*"])
def test_the_files_hold_all_that_a_run_needs(output, stage):
    bodies = [function_in(file) for file in output.glob(stage + ".json")] if stage else []
    assert bool(bodies) == bool(stage)
    x, w, out = (tensor.numpy() for tensor in inputs())
    program = json.loads((output / "program.json").read_text())
    Executor(program, {"x": x, "w": w, "out": out}, {body["func_magicname"]: body for body in bodies})
    scores = x @ w.T
    expected = scores - scores.sum(-1, keepdims=True)
    expected[16:32] = scores[16:32] * -0.5
    np.testing.assert_array_equal(out, expected)


def test_each_pass_has_its_folder_and_the_manuals_names(output):
    folders = sorted(output.glob("Pass_*"))
    assert [int(folder.name[5:7]) for folder in folders] == list(range(len(folders)))
    has_functions = False
    for folder in folders:
        _, number, name = folder.name.split("_")
        body = r"TENSOR_\w+_Unroll1_PATH\d_hiddenfunc\d+_\d+"
        graph = rf"(Before|After)_0{number}_{name}_{body}(_ROOT|_LEAF_program_id_\d\d_\d+)?\.(json|tifwkgr)"
        names = [file.name for file in folder.iterdir()]
        assert [each for each in names if not re.fullmatch(rf"{graph}|{name}{body}\.log", each)] == []
        assert any(re.match(r"Before.*_ROOT", each) for each in names) == has_functions
        has_functions |= name == "SubgraphToFunction"
        assert any(re.match(r"After.*_LEAF_", each) for each in names) == has_functions
        assert any("TENSOR_rows____Unroll1_PATH0_hiddenfunc0" in each for each in names)
    assert has_functions


def test_every_text_is_a_graph_that_can_be_read(output):
    texts = [file.read_text() for file in output.glob("*/After*.tifwkgr")]
    assert len(texts) == len(list(output.glob("*/After*.json")))
    assert [_core.ir.Graph.from_text(text).text() for text in texts] == texts


def test_tiles_have_their_memories_and_operations_their_lines(output):
    placed = [function_in(file) for file in output.glob("*/After_*_AssignMemoryType_*.json")]
    moves = {(tensor["mem_type"]["asis"], tensor["mem_type"]["tobe"]) for body in placed for tensor in body["tensors"]}
    assert {(15, 1), (1, 2), (1, 3), (15, 0)} <= moves

    leaves = [function_in(file) for file in output.glob("*/After_*_CodegenPreproc_*_LEAF_*.json")]
    tiles = [tensor for leaf in leaves for tensor in leaf["tensors"] if tensor["mem_type"]["asis"] == 0]
    assert {end - start for start, end in (tile["mem_range"] for tile in tiles if tile["shape"] == [8, 32])} == {1024}

    operations = operations_in(output, "*/After_*_CodegenPreproc_*_LEAF_*.json")
    (product,) = (operation for operation in operations if operation["opcode"] == "A_MUL_B")
    assert (product["file"], product["line"]) == (__file__, kernel.__code__.co_firstlineno + 5)
    assert product["semantic_label"]["label"] == 'the "scores"'
    syncs = [operation["sync_queue"] for operation in operations if operation["opcode"] == "SYNC_SRC"]
    assert {(4, 3), (3, 2), (2, 10), (4, 1), (1, 5)} <= {(sync["pipe_id"], sync["trig_pipe"]) for sync in syncs}


def test_only_the_named_passes_are_written(tmp_path):
    output = dump(tmp_path, dump_pass_graph=["InsertSync"])
    (folder,) = output.glob("Pass_*")
    assert folder.name.endswith("_InsertSync")
    before, after = (operations_in(folder, f"{side}*LEAF*.json") for side in ("Before", "After"))
    assert {each["opcode"] for each in after} - {each["opcode"] for each in before} >= {"SYNC_SRC", "SYNC_DST"}
