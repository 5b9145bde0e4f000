"""Writes graph files in the vendor's dialect, from the description of its schema. Nothing here comes from its compiler.

The kernel is `out[rows] = (x[rows] - amax(x[rows])) * 0.5`, over blocks of 8 rows of a dynamic [?, 24].
"""

import itertools
import json

BODY = "TENSOR_rows_Unroll1_PATH0_hiddenfunc0_8"
UB, GM, FP32 = 0, 15, 7


def E(value):
    return value if isinstance(value, list) else [1, value] if isinstance(value, str) else [0, value % 2**64]


def binary(code, left, right):
    return [2, code, *E(left), *E(right)]


def call(name, *operands):
    return [2, 16, len(operands) + 1, 1, f"RUNTIME_{name}", *(item for operand in operands for item in E(operand))]


def size(argument):
    return call("GetInputShapeDim", f"ARG_{argument}", 0)


ROW = binary(5, "i", 8)
ROWS = call("GetViewValidShapeDim", size("x"), ROW, 8)


def view_attr(offset, valid=()):
    return [23, len(offset), *[0] * len(offset), len(offset), *map(E, offset), len(valid), *map(E, valid)]


def copy_attr(is_outward, offset, shape, raw_shape, valid):
    def immediates(values):
        return [item for value in values for item in (value if isinstance(value, tuple) else (1, E(value)))]

    return [is_outward, UB, len(offset), *immediates([*offset, *shape, *raw_shape]), len(valid), *immediates(valid)]


class Function:
    def __init__(self, name=BODY, **members):
        self.json = {"func_magicname": name, "funcmagic": 8, "hash": "8", "functype": 4, "graphtype": 1} | members
        self.json |= {key: [] for key in ("incasts", "outcasts", "operations", "tensors", "rawtensors")}

    def tensor(self, magic, shape, valid=None, dtype=FP32, memory=None, address=None, **raw):
        self.json["rawtensors"].append({"rawmagic": magic + 100, "datatype": dtype, "rawshape": shape} | raw)
        tensor = {"magic": magic, "rawtensor": magic + 100, "shape": shape, "offset": [0] * len(shape)}
        tensor["dynvalidshape"] = [E(extent) for extent in valid or shape]
        if memory is not None:
            tensor["mem_type"] = {"asis": memory, "tobe": memory}
        tensor["mem_range"] = [0, 0] if address is None else [address, address + 4 * shape[0] * shape[1]]
        self.json["tensors"].append(tensor)
        return magic

    def port(self, side, magic, name, shape, valid=None, **details):
        self.json[side].append([self.tensor(magic, shape, valid, symbol=name, **details), [magic]])
        return magic

    def add(self, opcode, inputs, output, line=1, attr=None, **attributes):
        operation = {"opcode": opcode, "opmagic": 10000 + output, "ioperands": inputs, "ooperands": [output]}
        operation |= {"file": "kernel.py", "line": line, "op_attr": attributes} | ({"attr": attr} if attr else {})
        self.json["operations"].append(operation)
        return output


def scalar(value):
    return {"data_type": FP32, "value": value}


def with_ports(function, memory=None):
    function.port("incasts", 1, "x", [-1, 24], [size("x"), 24], memory=memory)
    function.port("outcasts", 2, "out", [-1, 24], [size("out"), 24], memory=memory)
    return function


def tensor_graph():
    f = with_ports(Function())
    f.add("VIEW", [1], f.tensor(10, [8, 24], [ROWS, 24]), 11, view_attr([ROW, 0], [ROWS, 24]))
    f.add("ROWMAX_SINGLE", [10], f.tensor(11, [8, 1], [ROWS, 1]), 12, op_attr_AXIS=1)
    f.add("SUB", [10, 11], f.tensor(12, [8, 24], [ROWS, 24]), 13)
    f.add("MULS", [12], f.tensor(13, [8, 24], [ROWS, 24]), 14, SCALAR=scalar(0.5))
    f.add("ASSEMBLE", [13], 2, 15, view_attr([ROW, 0]))
    f.json["operations"].reverse()  # The list need not be in order.
    return {"": f.json}


# The first column and the width of each tile.
TILES = ((0, 16), (16, 8))


def add_tiles(f, load, store, rows, is_placed=False):
    def tile(magic, shape, valid):
        return f.tensor(magic, shape, valid, memory=UB, address=magic * 512 if is_placed else None)

    for n, (_, width) in enumerate(TILES):
        f.add("COPY_IN", [1], tile(20 + n, [8, 16], [rows(20 + n), width]), 11, load(n))
    f.add("PAIRMAX", [20, 21], tile(22, [8, 16], [rows(20), 16]), 12)
    f.add("ROWMAX_SINGLE", [22], tile(23, [8, 8], [rows(20), 1]), 12, op_attr_AXIS=1)
    for n, (_, width) in enumerate(TILES):
        f.add("EXPAND", [23], tile(24 + n, [8, width], [rows(24 + n), width]), 13, op_attr_EXPANDDIM=1)
        f.add("SUB", [20 + n, 24 + n], tile(26 + n, [8, width], [rows(20 + n), width]), 13)
        f.add("MULS", [26 + n], tile(28 + n, [8, width], [rows(20 + n), width]), 14, SCALAR=scalar(0.5))
        f.add("COPY_OUT", [28 + n], 2, 15, store(n))
        f.json["operations"][-1]["opmagic"] = 10030 + n


def box(argument, n):
    first, width = TILES[n]
    return [ROW, first], [8, width], [size(argument), 24], [ROWS, width]


def tile_graph():
    f = with_ports(Function(), GM)
    add_tiles(f, lambda n: copy_attr(0, *box("x", n)), lambda n: copy_attr(1, *box("out", n)), lambda _: ROWS)
    return {"": f.json}


def lowered(is_placed):
    """Once it is placed, its valid shapes are symbols that only the earlier LEAF explains."""

    def from_call(is_outward, place):
        base = 1 + 9 * place
        offset, valid = (
            [call(f"COA_GET_PARAM_{part}", 2, base, k) for k in (0, 1)] for part in ("OFFSET", "VALID_SHAPE")
        )
        return copy_attr(is_outward, offset, [(2, base + 3), (2, base + 4)], [(2, base + 5), (2, base + 6)], valid)

    def rows(magic):
        return f"sym_{magic}_dim_0" if is_placed else call("COA_GET_PARAM_VALID_SHAPE", 2, 1, 0)

    leaf, root = with_ports(Function("leaf0_12", hash="12", graphtype=3), GM), with_ports(Function("root_11"), GM)
    add_tiles(leaf, lambda n: from_call(0, n), lambda n: from_call(1, 2 + n), rows, is_placed)
    leaf.json["incasts"] *= 2
    leaf.json["outcasts"] *= 2
    lists = [[0, *(item for part in box(argument, n) for item in part)] for argument in ("x", "out") for n in (0, 1)]
    root.add("CALL", [1, 1], 2, attr=[2**64 - 5, 4, *(item for each in lists for item in (9, *map(E, each))), 0])
    root.json["operations"][0] |= {"ooperands": [2, 2], "calleehash": "12"}
    return tile_graph() | {"_ROOT": root.json, "_LEAF_program_id_00_12": leaf.json}


def stages():
    """By pass, the functions that it leaves, by the ending of their files."""
    return {
        "": tensor_graph(),
        "AutoCast": tensor_graph(),
        "ExpandFunction": tile_graph(),
        "InferDynShape": tile_graph(),
        "SubgraphToFunction": lowered(False),
        "OoOSchedule": lowered(True),
    }


def program():
    loop = {"itername": "i", "begin": E(0), "end": binary(6, binary(3, size("x"), 7), 8), "step": E(1)}
    return [
        with_ports(Function("TENSOR_kernel_2", funcmagic=2, functype=2)).json,
        Function("TENSOR_rows_Unroll1_6", funcmagic=6, functype=3, parent_funcmagic=2, dynamic=loop).json,
        Function(parent_funcmagic=6).json,
    ]


def write(folder, passes, functions=None):
    def document(path, listed):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"version": "2.0", "functions": listed}, indent=1))

    names = list(passes)
    for number, (earlier, name) in enumerate(itertools.pairwise(names)):
        for side, stage in (("Before", earlier), ("After", name)):
            for ending, function in passes[stage].items():
                document(folder / f"Pass_{number:02}_{name}/{side}_{number:03}_{name}_{BODY}{ending}.json", [function])
    if functions:
        document(folder / "program.json", functions)
    return folder
