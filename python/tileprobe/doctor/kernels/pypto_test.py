import pypto
import torch


@pypto.jit
def squares(x: pypto.Tensor(), y: pypto.Tensor()) -> None:
    pypto.set_vec_tile_shapes(4, 16)
    y[:] = x * x


x = torch.arange(128.0).reshape(8, 16)
y = torch.empty_like(x)
squares(x, y)
assert torch.equal(y, x * x)
