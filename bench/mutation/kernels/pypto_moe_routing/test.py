import pypto
import torch

HIDDEN, EXPERTS, TOP = 32, 16, 4
TILE = 16
ROUTED_SCALE = 2.5


@pypto.frontend.jit
def route(
    x: pypto.Tensor([pypto.DYNAMIC, HIDDEN], pypto.DT_BF16),
    gate: pypto.Tensor([EXPERTS, HIDDEN], pypto.DT_BF16),
    bias: pypto.Tensor([1, EXPERTS], pypto.DT_FP32),
    weights: pypto.Tensor([pypto.DYNAMIC, TOP], pypto.DT_FP32),
    experts: pypto.Tensor([pypto.DYNAMIC, TOP], pypto.DT_INT32),
):
    pypto.set_cube_tile_shapes([16, 16], [32, 32], [16, 16])
    pypto.set_vec_tile_shapes(TILE, 32)
    tokens = x.shape[0]
    for i in pypto.loop((tokens + TILE - 1) // TILE):
        start = i * TILE
        live = (tokens - start).min(TILE)
        hidden = pypto.view(x, [TILE, HIDDEN], [start, 0], valid_shape=[live, HIDDEN])
        logits = pypto.matmul(hidden, gate, pypto.DT_FP32, b_trans=True)
        scores = pypto.sigmoid(logits)
        ranked = scores + bias
        _, chosen = pypto.topk(ranked, TOP, -1)
        picked = pypto.gather(scores, 1, chosen)
        total = pypto.sum(picked, -1, keepdim=True)
        shares = picked / total
        shares = shares * ROUTED_SCALE
        pypto.assemble(shares, [start, 0], weights)
        pypto.assemble(chosen, [start, 0], experts)


def reference(x, gate, bias):
    scores = torch.nn.functional.linear(x.float(), gate.float()).sigmoid()
    chosen = (scores + bias).topk(TOP).indices
    kept = scores * torch.zeros_like(scores).scatter(1, chosen, 1.0)
    return 2.5 * kept / kept.sum(1, keepdim=True), chosen


def test_route():
    torch.manual_seed(34)
    x = torch.randn(39, HIDDEN).bfloat16()
    gate = (torch.randn(EXPERTS, HIDDEN) * 0.2).bfloat16()
    bias = torch.randn(1, EXPERTS) * 0.1
    weights = torch.empty(39, TOP)
    experts = torch.empty(39, TOP, dtype=torch.int32)
    route(x, gate, bias, weights, experts)
    dense, chosen = reference(x, gate, bias)
    assert torch.equal(experts.long().sort().values, chosen.sort().values)
    torch.testing.assert_close(torch.zeros_like(dense).scatter(1, experts.long(), weights), dense, rtol=1e-5, atol=1e-6)


if __name__ == "__main__":
    test_route()
