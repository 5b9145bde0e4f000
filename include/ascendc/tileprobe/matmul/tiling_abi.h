// What the host's tiling classes ask of the simulator.
#pragma once

#include "tileprobe/export.h"
#include "tileprobe/matmul/cube_tiling.h"

namespace tileprobe::abi {

/// Throughout, a number that is not positive has not been set.
struct TilingRequest {
  struct Operand {
    int32_t bits = 32;
    bool is_in_gm = true;
  };

  struct Axis {
    int32_t length = -1;
    int32_t single = -1;
    int32_t least_single = -1;
    int32_t most_single = -1;
    int32_t alignment = -1;
    int32_t base = -1;
  };

  Operand a, b, c, bias;
  Axis m, n, k;
  int32_t cores = 1;
  bool splits_k = false;
  int64_t l1_bytes = 0, l0a_bytes = 0, l0b_bytes = 0, l0c_bytes = 0, bias_table_bytes = 0;
};

/// Completes a tiling that has its original shape, `isBias`, its order and its layouts. If there is no legal one, it
/// prints why and gives false.
TILEPROBE_API bool tileprobe_cube_tiling(const TilingRequest& request, AscendC::tiling::TCubeTiling& tiling);

}  // namespace tileprobe::abi
