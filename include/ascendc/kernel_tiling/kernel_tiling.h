// The tiling structs of the high-level API, as kernels see them.
#pragma once

#include <cstdint>

#include "tileprobe/library/tilings.h"
#include "tileprobe/matmul/cube_tiling.h"
