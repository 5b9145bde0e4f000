from pathlib import Path

import torch
import torch.nn.functional as F

from tileprobe import ascendc


def reference(logits, labels):
    return F.cross_entropy(logits.float(), labels.long(), reduction="none", label_smoothing=0.1)


def test_cross_entropy():
    torch.manual_seed(10)
    rows, cols = 26, 203
    logits = torch.randn(rows, cols) * 3 + torch.linspace(-20, 95, rows)[:, None]
    labels = torch.randint(cols, (rows,), dtype=torch.int32)
    loss = torch.empty(rows)
    module = ascendc.compile(Path(__file__).with_name("kernel.cpp"))
    module.cross_entropy[4](logits, labels, loss, rows, cols)
    torch.testing.assert_close(loss, reference(logits, labels), rtol=1e-5, atol=1e-5)


if __name__ == "__main__":
    test_cross_entropy()
