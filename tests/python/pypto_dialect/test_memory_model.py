"""Views, writes and aliases against NumPy, in which every read is a copy. Offsets are known only at run time."""

import math
import random
import time

import numpy as np
import pytest
import torch
from kernels import evaluate
from samples import DTYPES, assert_same, part, sample, shape_and_valid

import tileprobe.pypto as pypto


@pytest.fixture(params=range(12))
def rng(request):
    return random.Random(request.param)


def launch(kernel, *arrays):
    """Runs `kernel` on the memory of these arrays."""
    tensors = [pypto.from_torch(torch.from_numpy(array)) for array in arrays]
    with pypto.options(), pypto.function("kernel", *tensors):
        pypto.set_vec_tile_shapes(8, 8, 8, 8)
        kernel(*tensors)
    pypto.runtime._device_run_once_data_from_host(*tensors)


def array(rng, shape, dtype=np.int32):
    return np.array([rng.randrange(100) for _ in range(math.prod(shape))], dtype).reshape(shape)


def box(offsets, extents):
    return tuple(slice(start, start + size) for start, size in zip(offsets, extents, strict=True))


def place(rng, shape, extents):
    return [rng.randint(0, size - extent) for size, extent in zip(shape, extents, strict=True)]


def other_shape(rng, count):
    shape = [1] * rng.randint(1, 4)
    for factor in (2, 3, 5):
        while count % factor == 0:
            shape[rng.randrange(len(shape))] *= factor
            count //= factor
    return shape


def test_a_view_is_clamped_to_the_valid_box_of_its_source(rng):
    shape, valid = shape_and_valid(rng)
    x = sample(rng, shape, rng.choice(DTYPES))
    for _ in range(4):
        extents, offsets = [rng.randint(1, 7) for _ in shape], [rng.randint(0, size // 2) for size in shape]
        seen = evaluate(
            lambda x, at, extents=extents: pypto.view(x, extents, [at[axis] for axis in range(x.dim)]),
            x,
            torch.tensor(offsets, dtype=torch.int32),
            valid=[valid, None],
        )
        assert_same(seen, part(x, valid)[box(offsets, extents)])


def test_a_view_with_a_dtype_reads_the_same_bytes(rng):
    shape, valid = shape_and_valid(rng)
    x = sample(rng, shape, rng.choice([torch.float32, torch.float16, torch.bfloat16]))
    data, back = evaluate(
        lambda x: (data := pypto.view(x, dtype=pypto.DT_INT8), pypto.view(data, dtype=x.dtype)), x, valid=valid
    )
    assert_same(data, part(x, valid).flatten().clone().view(torch.int8).reshape(*valid[:-1], -1))
    assert_same(back, part(x, valid))


def test_reshape_and_clone(rng):
    shape, valid = shape_and_valid(rng)
    x, new = sample(rng, shape, rng.choice(DTYPES)), other_shape(rng, math.prod(shape))
    new_valid = [rng.randint(1, size) for size in new]
    whole, cut = evaluate(lambda x: (pypto.reshape(x, [-1, *new[1:]]), pypto.reshape(x, new, valid_shape=new_valid)), x)
    assert_same(whole, x.reshape(new))
    assert_same(cut, part(x.reshape(new), new_valid))

    copy, flat = evaluate(lambda x: (pypto.clone(x), pypto.reshape(x, [-1])), x, valid=valid)
    assert_same(copy, part(x, valid))
    assert_same(part(flat.reshape(shape), valid), part(x, valid))


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int32, np.int16])
def test_writes_in_a_loop_change_only_their_valid_boxes(rng, dtype):
    shape, extents = shape_and_valid(rng)
    x, steps = array(rng, extents, dtype), 4
    boxes = [[rng.randint(0, size) for size in extents] for _ in range(steps)]
    table = np.array([place(rng, shape, valid) + valid for valid in boxes], np.int32)
    stored, summed = array(rng, shape, dtype), array(rng, shape, dtype)
    expected_stored, expected_summed = stored.copy(), summed.copy()
    for row, valid in zip(table, boxes, strict=True):
        expected_stored[box(row[: len(shape)], valid)] = part(x, valid)
        expected_summed[box(row[: len(shape)], valid)] += part(x, valid)

    def kernel(x, table, stored, summed):
        for i in pypto.loop(steps):
            row = [table[i, column] for column in range(2 * x.dim)]
            tile = pypto.view(x, extents, [0] * x.dim, valid_shape=row[x.dim :])
            pypto.assemble(tile, row[: x.dim], stored)
            pypto.atomic_add(tile, row[: x.dim], summed)

    launch(kernel, x, table, stored, summed)
    np.testing.assert_array_equal(stored, expected_stored)
    np.testing.assert_array_equal(summed, expected_summed)


class Program:
    """Random steps over a few tensors of one shape, each done to the model at once and kept for the kernel."""

    def __init__(self, rng):
        self.rng, self.steps = rng, []
        self.shape = shape_and_valid(rng)[0]
        self.flat = other_shape(rng, math.prod(self.shape))
        self.arguments = [array(rng, self.shape) for _ in range(2)]
        # Two parameters, two local tensors, and an alias of one of each.
        self.model = [x.copy() for x in self.arguments * 2]
        self.model += [self.model[0].reshape(self.flat), self.model[2].reshape(self.flat)]
        self.taken = []

    def take(self):
        """A read, whose result the kernel keeps until its end."""
        source = self.rng.randrange(6)
        shape = list(self.model[source].shape)
        extents = [self.rng.randint(1, size) for size in shape]
        offsets = place(self.rng, shape, extents)
        read, value = self.rng.choice(
            [
                (lambda x: pypto.view(x, extents, offsets), self.model[source][box(offsets, extents)]),
                (lambda x: pypto.reshape(x, [-1]), self.model[source].flatten()),
                (pypto.clone, self.model[source]),
            ]
        )
        self.taken.append(value.copy())
        self.steps.append(lambda tensors, kept: kept.append(read(tensors[source])))

    def assemble(self):
        target, value = self.rng.randrange(6), self.rng.randrange(100)
        extents = [self.rng.randint(1, size) for size in self.model[target].shape]
        offsets = place(self.rng, self.model[target].shape, extents)
        write = self.rng.choice([pypto.assemble, pypto.atomic_add])
        region = self.model[target][box(offsets, extents)]
        region[...] = value + region * (write is pypto.atomic_add)
        self.steps.append(
            lambda tensors, _: write(pypto.full(extents, value, pypto.DT_INT32), offsets, tensors[target])
        )

    def move(self):
        target, source = self.rng.sample(range(4), 2)
        self.model[target][...] = self.model[source]
        self.steps.append(lambda tensors, _: tensors[target].move(tensors[source]))

    def copy_element(self):
        target, source = self.rng.randrange(6), self.rng.randrange(6)
        to, at = (tuple(map(self.rng.randrange, self.model[which].shape)) for which in (target, source))
        self.model[target][to] = self.model[source][at] + 1
        self.steps.append(lambda tensors, _: tensors[target].__setitem__(to, tensors[source][at] + 1))

    def kernel(self, first, second, *outputs):
        tensors, kept = [first, second, pypto.clone(first), pypto.clone(second)], []
        tensors += [pypto.reshape(tensors[which], self.flat, inplace=True) for which in (0, 2)]
        for step in self.steps:
            step(tensors, kept)
        for value, output in zip(kept + tensors[2:], outputs, strict=True):
            output[:] = value


@pytest.mark.parametrize("seed", range(60))
def test_a_random_program_of_reads_and_writes(seed):
    rng = random.Random(seed)
    program = Program(rng)
    for _ in range(14):
        rng.choice([program.take, program.take, program.assemble, program.move, program.copy_element])()
    expected = program.taken + program.model[2:]
    outputs = [np.zeros_like(value) for value in expected]
    launch(program.kernel, *program.arguments, *outputs)
    for actual, wanted in zip(program.arguments + outputs, program.model[:2] + expected, strict=True):
        np.testing.assert_array_equal(actual, wanted)


@pytest.mark.parametrize("shift", [-3, -1, 1, 3])
@pytest.mark.parametrize("width", [8, 4])
@pytest.mark.parametrize("through_view", [False, True])
def test_parameters_that_overlap_are_read_before_they_are_written(shift, width, through_view):
    memory = np.arange(160, dtype=np.int32)
    expected = memory.copy()

    def parameters(flat):
        return flat[32:][: 8 * width].reshape(8, width), flat[32 + 8 * shift :][:64].reshape(8, 8)

    def kernel(x, y):
        pypto.assemble(pypto.view(x, x.shape, [0, 0]) if through_view else x, [0, 0], y)

    launch(kernel, *parameters(memory))
    source, target = parameters(expected)
    target[:, :width] = source.copy()
    np.testing.assert_array_equal(memory, expected)


def test_a_view_of_a_parameter_is_copied_only_if_it_outlives_a_write():
    rounds, rows = 2000, 1 << 16  # Copying the cache in each round would move 64 GB.
    cache, early, late = (np.zeros((size, 128), np.int32) for size in (rows, 1, rounds))

    def kernel(cache, early, late):
        before = pypto.view(cache, cache.shape, [0, 0])
        for i in pypto.loop(rounds):
            cache[i:, 0:] = pypto.full([1, 128], i + 1, pypto.DT_INT32)
            late[i:, 0:] = pypto.view(cache, cache.shape, [0, 0])[i : i + 1, :]
        early[:] = before[5:6, :]

    start = time.process_time()
    launch(kernel, cache, early, late)
    assert time.process_time() - start < 2
    assert not early.any()
    np.testing.assert_array_equal(late[:, 0], np.arange(rounds) + 1)
