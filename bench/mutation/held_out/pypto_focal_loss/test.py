import pypto
import torch

CLASSES, TILE = 40, 8
ALPHA = 0.25
Logits = pypto.Tensor([pypto.DYNAMIC, CLASSES], pypto.DT_FP16)
Labels = pypto.Tensor([pypto.DYNAMIC, 1], pypto.DT_INT32)
Losses = pypto.Tensor([pypto.DYNAMIC, 1], pypto.DT_FP32)


def log_probabilities(logits):
    peak = pypto.amax(logits, 1, keepdim=True)
    shifted = logits - peak
    total = pypto.sum(pypto.exp(shifted), 1, keepdim=True)
    return shifted - pypto.log(total)


@pypto.frontend.jit
def focal_loss(x: Logits, labels: Labels, loss: Losses):
    pypto.set_vec_tile_shapes(TILE, 64)
    rows = x.shape[0]
    for i in pypto.loop((rows + TILE - 1) // TILE):
        start = i * TILE
        live = (rows - start).min(TILE)
        tile = pypto.view(x, [TILE, CLASSES], [start, 0], valid_shape=[live, CLASSES])
        wanted = pypto.view(labels, [TILE, 1], [start, 0], valid_shape=[live, 1])
        wide = pypto.cast(tile, pypto.DT_FP32)
        logs = log_probabilities(wide)
        picked = pypto.gather(logs, 1, wanted)
        miss = pypto.exp(picked) - 1.0
        focus = miss * miss
        result = pypto.neg(focus * picked) * ALPHA
        pypto.assemble(result, [start, 0], loss)


def reference(x, labels):
    entropy = torch.nn.functional.cross_entropy(x.float(), labels.flatten().long(), reduction="none")
    return 0.25 * (1 - torch.exp(-entropy)) ** 2 * entropy


def test_focal_loss():
    torch.manual_seed(42)
    x = (torch.randn(35, CLASSES) * 2 + torch.rand(35, 1) * 100).half()
    labels = torch.randint(CLASSES, (35, 1), dtype=torch.int32)
    loss = torch.empty(35, 1)
    focal_loss(x, labels, loss)
    torch.testing.assert_close(loss.squeeze(1), reference(x, labels), rtol=1e-5, atol=1e-6)


if __name__ == "__main__":
    test_focal_loss()
