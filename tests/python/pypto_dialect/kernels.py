"""Runs a function of PyPTO tensors as a kernel."""

import torch

import tileprobe.pypto as pypto
from tileprobe.pypto.converter import torch_dtype_of


def evaluate(function, *tensors, valid=None):
    """What `function` gives for these torch tensors: the valid part of its result, or a tuple of them.

    `valid` has a valid shape, or None, for each tensor (one shape alone serves for all); the rest of that tensor is
    padding. Tile shapes are set, and `function` may set others.
    """
    if valid is None or all(isinstance(size, int) for size in valid):
        valid = [valid] * len(tensors)
    inputs = [pypto.from_torch(tensor.contiguous()) for tensor in tensors]

    def results():
        pypto.set_vec_tile_shapes(*[64] * 8)
        pypto.set_cube_tile_shapes([32, 32], [64, 64], [64, 64])
        views = [pypto.view(x, x.shape, [0] * x.dim, valid_shape=box) for x, box in zip(inputs, valid, strict=True)]
        found = function(*views)
        return (list(found), True) if isinstance(found, list | tuple) else ([found], False)

    with pypto.options(), pypto.function("types", *inputs):
        found, several = results()
        types = [(result.shape, result.dtype) for result in found]

    outputs = [torch.zeros(shape, dtype=torch_dtype_of(dtype)) for shape, dtype in types]
    boxes = [torch.zeros(len(shape), dtype=torch.int32) for shape, _ in types]
    targets = [pypto.from_torch(output, dtype=dtype) for output, (_, dtype) in zip(outputs, types, strict=True)]
    sizes = [pypto.from_torch(box) for box in boxes]
    with pypto.options(), pypto.function("evaluate", *inputs, *targets, *sizes):
        for result, target, box in zip(results()[0], targets, sizes, strict=True):
            pypto.assemble(result, [0] * result.dim, target)
            for axis, size in enumerate(result.valid_shape):
                box[axis] = size
    pypto.runtime._device_run_once_data_from_host(*inputs, *targets, *sizes)

    parts = [output[tuple(map(slice, box.tolist()))] for output, box in zip(outputs, boxes, strict=True)]
    return tuple(parts) if several else parts[0]
