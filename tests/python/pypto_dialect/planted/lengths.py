import pypto
import torch
from kit import FP32, MENDED, Floats, Integers, check

LENGTHS = [24, 13, 3]


def integers(values):
    return torch.tensor(values, dtype=torch.int32)


def pooled(x):
    return torch.stack([x[b, :length].sum(0) for b, length in enumerate(LENGTHS)])


def test_length_in_a_vector_that_is_never_read():
    @pypto.jit
    def kernel(x: Floats, lengths: Integers, y: Floats):
        pypto.set_vec_tile_shapes(1, 8, 8)
        for b in pypto.loop(3):
            rows = pypto.view(x, [1, 24, 8], [b, 0, 0], valid_shape=[1, lengths[b], 8] if MENDED else None)  # @padding
            y[b:, :, :] = rows + 1.0

    x = torch.randn(3, 24, 8)
    golden = (x + 1) * (torch.arange(24)[None, :, None] < integers(LENGTHS)[:, None, None])
    check(kernel, [x, integers(LENGTHS)], golden, torch.zeros_like)


def test_length_between_two_offsets():
    @pypto.jit
    def kernel(x: Floats, starts: Integers, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        for b in pypto.loop(3):
            length = starts[b + 1] - starts[b]
            best = pypto.full([1, 8], -100.0, FP32)
            for row in pypto.loop(0, length, 8):
                valid = [(length - row).min(8), 8] if MENDED else None
                tile = pypto.view(x, [8, 8], [starts[b] + row, 0], valid_shape=valid)  # @padding
                best[:] = pypto.maximum(best, pypto.amax(tile, 0, keepdim=True))
            pypto.assemble(best, [b, 0], y)

    x = torch.randn(20, 8)
    check(kernel, [x, integers([0, 3, 14, 20])], torch.stack([part.amax(0) for part in x.split([3, 11, 6])]))


def test_slice_with_an_integer_index():
    @pypto.jit
    def kernel(x: Floats, lengths: Integers, y: Floats):
        pypto.set_vec_tile_shapes(8, 8, 8)
        for b in pypto.loop(3):
            length = lengths[b]  # @related
            total = pypto.full([1, 8], 0.0, FP32)
            for t in pypto.loop(3):
                tile = x[b, t * 8 : t * 8 + 8, :]  # @padding
                if MENDED:
                    tile = pypto.view(tile, [8, 8], [0, 0], valid_shape=[(length - t * 8).max(0).min(8), 8])
                total[:] = total + pypto.sum(tile, 0, keepdim=True)
            pypto.assemble(total, [b, 0], y)

    x = torch.randn(3, 24, 8)
    check(kernel, [x, integers(LENGTHS)], pooled(x))


def test_pages_of_two_caches():
    @pypto.jit
    def kernel(keys: Floats, values: Floats, scale: Floats, pages: Integers, lengths: Integers, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        for b in pypto.loop(3):
            total = pypto.full([1, 8], 0.0, FP32)
            for t in pypto.loop((lengths[b] + 7) // 8):
                valid = [(lengths[b] - t * 8).min(8), 8] if MENDED else None
                key = pypto.view(keys, [8, 8], [pages[b, t] * 8, 0], valid_shape=valid)  # @padding
                value = pypto.view(values, [8, 8], [pages[b, t] * 8, 0], valid_shape=valid)  # @related
                both = pypto.sum(key, 0, keepdim=True) + pypto.sum(value, 0, keepdim=True)
                total[:] = total + both * pypto.view(scale, [1, 8], [0, 0])
            pypto.assemble(total, [b, 0], y)

    keys, values, scale = torch.randn(72, 8), torch.randn(72, 8), torch.randn(1, 8)
    pages = torch.randperm(9).view(3, 3)
    golden = pooled((keys + values).view(9, 8, 8)[pages].view(3, 24, 8)) * scale
    check(kernel, [keys, values, scale, pages.int(), integers(LENGTHS)], golden)


def test_length_that_is_a_constant_bound():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        total = pypto.full([4, 1], 0.0, FP32)
        for column in pypto.loop(0, 20, 8):
            valid = [4, pypto.min(20 - column, 8)] if MENDED else [4, 8]
            tile = pypto.view(x, [4, 8], [0, column], valid_shape=valid)  # @padding
            total[:] = total + pypto.sum(tile, 1, keepdim=True)
        y[:] = total

    x = torch.randn(4, 32)
    check(kernel, [x], x[:, :20].sum(1, keepdim=True))


def test_unrolled_loop():
    @pypto.jit
    def kernel(x: Floats, lengths: Integers, y: Floats):
        pypto.set_vec_tile_shapes(8, 8)
        for b in pypto.loop(3):
            length = lengths[b]
            total = pypto.full([1, 8], 0.0, FP32)
            for t, count in pypto.loop_unroll((length + 7) // 8, unroll_list=[2]):
                valid = [(length - t * 8).min(count * 8), 8] if MENDED else None
                tile = pypto.view(x, [count * 8, 8], [b * 24 + t * 8, 0], valid_shape=valid)  # @padding
                total[:] = total + pypto.sum(tile, 0, keepdim=True)
            pypto.assemble(total, [b, 0], y)

    x = torch.randn(3, 24, 8)
    check(kernel, [x.view(72, 8), integers(LENGTHS)], pooled(x))


def test_a_cube_tile_that_is_too_large():
    @pypto.jit
    def kernel(x: Floats, y: Floats):
        pypto.set_cube_tile_shapes([128 if MENDED else 256, 256], [128, 128], [16, 16])
        y[:] = pypto.matmul(x, x[:16, :], pypto.DT_FP32, b_trans=True)  # @note:api-misuse

    x = torch.randn(256, 128)
    check(kernel, [x], x @ x[:16].T)
