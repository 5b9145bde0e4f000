// The tiling structs of the high-level API, as kernels see them.
#pragma once

#include <cstdint>

#include "tileprobe/matmul/cube_tiling.h"
