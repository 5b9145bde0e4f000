"""A device made of NumPy: it cuts a layer its own way, rounds a little differently, and writes .tdump files."""

import struct

import numpy as np

ROWS, DEPTH, COLUMNS = 40, 64, 48
TILE_ROWS, TILE_COLUMNS = 8, 24
TYPES = {np.dtype(np.float16): (6, "half"), np.dtype(np.float32): (7, "float")}


def inputs(seed):
    """x, w and two tensors of one size."""
    rng = np.random.default_rng(seed)
    x, w = (rng.standard_normal(shape).astype(np.float16) for shape in ((ROWS, DEPTH), (DEPTH, COLUMNS)))
    return x, w / 8, *rng.standard_normal((2, ROWS, COLUMNS), dtype=np.float32)


class Device:
    def __init__(self, folder, seed, faulty=None, fault=None):
        self.folder, self.rng, self.faulty, self.fault = folder, np.random.default_rng(seed), faulty, fault
        self.ids = iter(self.rng.permutation(5000).tolist())
        self.magics = {}
        self.tasks = {}
        self.time = 0
        folder.mkdir(parents=True, exist_ok=True)

    def task(self, name, compute, sources, target):
        """Operands are (tensor, row, column, rows, columns)."""
        self.tasks[name] = task, core = next(self.ids), int(self.rng.integers(48))
        boxes = [tensor[row : row + rows, at : at + columns] for tensor, row, at, rows, columns in (*sources, target)]
        for index, (source, box) in enumerate(zip(sources, boxes, strict=False)):
            self.write(task, core, f"input{index}", source, box)
        result = compute(*boxes[:-1]).astype(boxes[-1].dtype)
        result += np.spacing(result) * self.rng.integers(-2, 3, result.shape).astype(result.dtype)
        boxes[-1][:] = self.fault(result) if name == self.faulty else result
        self.write(task, core, "output0", target, boxes[-1])

    def write(self, task, core, role, operand, box):
        tensor, *offsets = operand[:3]
        magic, _ = self.magics.setdefault(id(tensor), (next(self.ids), tensor))
        code, c_type = TYPES[box.dtype]
        self.time += 1
        header = bytearray(816)
        struct.pack_into("<BBH8xIIIiiii", header, 0, 1, 0, 816, 0, task, task + 1, core, code, magic, 2)
        struct.pack_into("<3Q", header, 56, 11, 22, self.time)
        for at, numbers in ((80, box.shape), (128, offsets), (176, tensor.shape)):
            struct.pack_into("<2Q", header, at, *numbers)
        struct.pack_into("<Q", header, 224, magic << 24)
        name = f"{task}_0_{task + 1}_11_22_{magic}_{self.time}_{c_type}_{role}.tdump"
        (self.folder / name).write_bytes(header + box.tobytes())

    def run(self, x, w, gate, bias):
        """out = softmax(x @ w * gate - bias), with K cut in two, whose first half no Tensor Graph holds."""
        scores, out = np.zeros((2, ROWS, COLUMNS), np.float32)
        half = DEPTH // 2
        for row in range(0, ROWS, TILE_ROWS):
            for at in range(0, COLUMNS, TILE_COLUMNS):
                partial, product = ((np.zeros((TILE_ROWS, TILE_COLUMNS), np.float32), 0, 0, 99, 99) for _ in range(2))
                first, second = ([(x, row, k, TILE_ROWS, half), (w, k, at, half, TILE_COLUMNS)] for k in (0, half))
                self.task(("partial", row, at), lambda a, b: a.astype("f") @ b.astype("f"), first, partial)
                self.task(("product", row, at), lambda a, b, c: a.astype("f") @ b + c, [*second, partial], product)
                tile = (row, at, TILE_ROWS, TILE_COLUMNS)
                sources = [(bias, *tile), product, (gate, *tile)]
                self.task(("scores", row, at), lambda b, p, g: p * g - b, sources, (scores, *tile))
            rows = (row, 0, TILE_ROWS, COLUMNS)
            self.task(("out", row, 0), softmax, [(scores, *rows)], (out, *rows))
        return out


def softmax(scores):
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)
