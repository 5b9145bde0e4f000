"""Writes the dumps of a run, and compares them in this process."""

import json
from pathlib import Path
from typing import NamedTuple

import ml_dtypes
import numpy as np

from tileprobe import _core
from tileprobe.cluster import comparing

BF16 = ml_dtypes.bfloat16


class Op(NamedTuple):
    key: str
    inputs: list
    outputs: list
    parameters: dict = {}  # noqa: RUF012


def compare(actual, golden, rtol=None, atol=None, standard=None, peer=None):
    request = comparing.Request(str(actual), str(golden), rtol, atol, None, None, standard, peer and str(peer))
    return json.loads(comparing.compare(request, None).to_json())


def first(report, which="first_wrong"):
    network = report["network"]
    return None if network[which] is None else network["operators"][network[which]]["actual"]


def describe(array):
    """A tensor as msprobe lists it. Its statistics are in the tensor's own type."""
    wide = array.astype(np.float64)
    kept = array.dtype if array.dtype == BF16 else np.float32
    with np.errstate(all="ignore"):
        figures = {"Max": wide.max(), "Min": wide.min(), "Mean": wide.mean(), "Norm": np.linalg.norm(wide)}
        rounded = {name: float(np.array(value).astype(kept)) for name, value in figures.items()}
    return {"type": "torch.Tensor", "dtype": f"torch.{array.dtype.name}", "shape": list(array.shape), **rounded}


def save_npy(path, array):
    np.save(f"{path}.npy", array.astype(np.float32) if array.dtype == BF16 else array)
    return f"{path.name}.npy"


def write_msprobe(folder, ops, save=save_npy, part="step0/rank0"):
    """With `save=None`, only statistics."""
    rank = Path(folder, part)
    (rank / "dump_tensor_data").mkdir(parents=True)

    def tensor(name, array):
        if not isinstance(array, np.ndarray):
            return {"type": type(array).__name__, "value": array}
        return describe(array) | ({"data_name": save(rank / "dump_tensor_data" / name, array)} if save else {})

    data = {
        op.key: {
            "input" if "backward" in op.key else "input_args": [
                tensor(f"{op.key}.input.{i}", each) for i, each in enumerate(op.inputs)
            ],
            "output": [tensor(f"{op.key}.output.{i}", each) for i, each in enumerate(op.outputs)],
            "parameters": {name: tensor(f"{op.key}.parameters.{name}", each) for name, each in op.parameters.items()},
        }
        for op in ops
    }
    task = "tensor" if save else "statistics"
    (rank / "dump.json").write_text(json.dumps({"task": task, "level": "mix", "dump_data_dir": None, "data": data}))
    return folder


def write_operators(folder, ops, stamp="20260101120000", device=0):
    """Keys are TYPE.NAME."""
    place = Path(folder, stamp, str(device))
    place.mkdir(parents=True)
    for task, op in enumerate(ops):
        kind, _, name = op.key.partition(".")
        inputs = [*op.inputs, *op.parameters.values()]
        _core.dumps.write_operator_dump(place, kind, name, inputs, op.outputs, task * 7919 % 10007, 1, 10**15 + task)
    return folder


def mlp(dtype=np.float32, layers=4, spoil=None, seed=0, rows=32):
    """A residual network in NumPy. `spoil` maps an operator's key to what becomes of its output."""
    random, ops, calls = np.random.default_rng(seed), [], {}

    def call(api, function, *inputs):
        calls[api] = calls.get(api, -1) + 1
        key = f"Functional.{api}.{calls[api]}.forward"
        with np.errstate(all="ignore"):
            output = function(*(each.astype(np.float64) for each in inputs))
            output = (spoil or {}).get(key, lambda same: same)(output).astype(dtype)
        ops.append(Op(key, list(inputs), [output]))
        return output

    def drawn(*shape):
        return random.standard_normal(shape).astype(np.float32).astype(dtype)

    x = drawn(rows, 64)
    for _ in range(layers):
        h = call("layer_norm", lambda a: (a - a.mean(-1, keepdims=True)) / a.std(-1, keepdims=True), x)
        h = call("linear", lambda a, w: a @ w.T / 8, h, drawn(64, 64))
        h = call("silu", lambda a: a / (1 + np.exp(-a)), h)
        h = call("linear", lambda a, w: a @ w.T / 8, h, drawn(64, 64))
        x = call("add", np.add, x, h)
    return ops


def zero_tail(output):
    output = output.copy()
    output.reshape(-1)[-12:] = 0
    return output
