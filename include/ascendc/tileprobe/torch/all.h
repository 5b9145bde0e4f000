// Stands for every header of ATen, c10, torch, torch_npu and pybind11. The real ones take a minute to compile.
#pragma once

#include "tileprobe/torch/autograd.h"
#include "tileprobe/torch/library.h"
#include "tileprobe/torch/npu.h"
#include "tileprobe/torch/pybind.h"
