// The host's tiling helpers for the high-level API.
#pragma once

#include "kernel_tiling/kernel_tiling.h"
#include "register/tilingdata_base.h"
#include "tileprobe/library/host/scratch_sizes.h"
#include "tileprobe/library/host/tiling_classes.h"
#include "tileprobe/library/host/tiling_functions.h"
#include "tileprobe/matmul/host_tiling.h"
