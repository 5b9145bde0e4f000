"""A fault in one layer of a 12-layer transformer, run in PyTorch, is traced to that layer."""

import copy

import numpy as np
import pytest
import torch
from network_dumps import BF16, Op, compare, first, save_npy, write_msprobe
from torch import nn

WIDTH, LAYER = 64, 7
RENAMED = {"layers": "blocks", "self_attn": "attention", "linear1": "up", "linear2": "down", "norm": "ln_"}
CLASSES = {"Linear": "Dense", "TransformerEncoderLayer": "Block", "MultiheadAttention": "FlashAttention"}


def build():
    torch.manual_seed(0)
    layers = (
        nn.TransformerEncoderLayer(WIDTH, 4, 4 * WIDTH, 0.0, nn.GELU(), batch_first=True, norm_first=True)
        for _ in range(12)
    )
    model = nn.Sequential()
    model.add_module("embed", nn.Embedding(100, WIDTH))
    model.add_module("layers", nn.Sequential(*layers))
    model.add_module("head", nn.Linear(WIDTH, 100))
    return model


def array(tensor):
    tensor = tensor.detach()
    return tensor.float().numpy().astype(BF16) if tensor.dtype == torch.bfloat16 else tensor.numpy().copy()


def record(model, on_device):
    """The device's run has other names, leaves out the dropouts, and is off by up to 2 ULP after each leaf module."""
    ops, noise = [], torch.Generator().manual_seed(1)

    def hook(module, inputs, result, path):
        output = result[0] if isinstance(result, tuple) else result
        kind = type(module).__name__
        if on_device:
            if "Layer" not in kind.replace("LayerNorm", "") and kind != "Sequential":
                steps = torch.randint(-2, 3, output.shape, generator=noise)
                output = (output.double() * (1 + steps * torch.finfo(output.dtype).eps / 2)).to(output.dtype)
            kind = CLASSES.get(kind, kind)
            for old, new in RENAMED.items():
                path = path.replace(old, new)
        parameters = {name: array(each) for name, each in module.named_parameters(recurse=False)}
        key = f"{'Cell' if on_device else 'Module'}.{path}.{kind}.forward.0"
        ops.append(Op(key, [array(each) for each in inputs], [array(output)], parameters))
        return (output, *result[1:]) if isinstance(result, tuple) else output

    for path, module in model.named_modules():
        if path and not (on_device and isinstance(module, nn.Dropout)):
            module.register_forward_hook(lambda *call, path=path: hook(*call, path))
    model(torch.randint(100, (2, 24), generator=torch.Generator().manual_seed(2)))
    return ops


def _lose_tail(_, __, output):
    output = output.clone()
    output[..., -8:] = 0
    return output


def _other_heads(layer):
    layer.self_attn.num_heads, layer.self_attn.head_dim = 8, WIDTH // 8


# What is done to the layer, and the module that is then to be named.
FAULTS = {
    "tail": (lambda layer: layer.linear1.register_forward_hook(_lose_tail), "up"),
    "scale": (lambda layer: layer.linear2.register_forward_hook(lambda _, __, output: output * 1.1), "down"),
    "epsilon": (lambda layer: setattr(layer.norm2, "eps", 0.5), "ln_2"),
    "activation": (lambda layer: setattr(layer.activation, "forward", torch.relu), "activation"),
    "heads": (_other_heads, "attention"),
    "weights": (lambda layer: layer.linear1.weight.data.copy_(layer.linear1.weight.data.flip(0)), "up"),
}


@pytest.fixture(scope="module")
def model():
    return build()


@pytest.fixture(scope="module")
def golden(model, tmp_path_factory):
    def save_pt(path, values):
        torch.save(torch.from_numpy(np.ascontiguousarray(values)), f"{path}.pt")
        return f"{path.name}.pt"

    return write_msprobe(tmp_path_factory.mktemp("cpu"), record(copy.deepcopy(model), on_device=False), save_pt)


def on_device(model, dtype, fault=None):
    model = copy.deepcopy(model).to(dtype)
    if fault:
        FAULTS[fault][0](model.layers[LAYER])
    return record(model, on_device=True)


@pytest.mark.parametrize("save", [save_npy, None])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_a_healthy_run_is_acceptable(model, golden, tmp_path, dtype, save):
    report = compare(write_msprobe(tmp_path, on_device(model, dtype), save), golden)
    assert (report["verdict"], report["notes"]) == ("acceptable", [])


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_traced_to_its_layer(model, golden, tmp_path, fault):
    report = compare(write_msprobe(tmp_path, on_device(model, torch.bfloat16, fault)), golden)
    assert report["verdict"] == "bug"
    assert first(report).startswith(f"Cell.blocks.{LAYER}.{FAULTS[fault][1]}")


@pytest.mark.parametrize("fault", ["scale", "epsilon"])
def test_from_statistics_alone(model, golden, tmp_path, fault):
    report = compare(write_msprobe(tmp_path, on_device(model, torch.bfloat16, fault), save=None), golden)
    assert first(report).startswith(f"Cell.blocks.{LAYER}.{FAULTS[fault][1]}")
