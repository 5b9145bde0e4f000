// The host's tiling helpers for the high-level API.
#pragma once

#include "kernel_tiling/kernel_tiling.h"
#include "tileprobe/matmul/host_tiling.h"
