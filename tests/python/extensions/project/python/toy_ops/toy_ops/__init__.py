import os

import torch

torch.ops.load_library(os.path.join(os.path.dirname(__file__), "lib", "libtoy_ops.so"))
