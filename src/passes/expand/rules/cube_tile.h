#pragma once

#include "passes/expand/expansion.h"

namespace tileprobe::passes::expand {

/// The extents of a matmul's tiles in L0 and in L1. Each in L1 is a multiple of its own in L0.
struct CubeTile {
  std::int64_t m0, m1, k0, a_k1, b_k1, n0, n1;
};

/// From the hint "cube_tile" of the present node, for a product of these extents. The results of one pair of L1 tiles
/// fit L0C together, unless a single one does not.
CubeTile cube_tile_for(const Expansion& expansion, std::int64_t rows, std::int64_t depth, std::int64_t columns);

}  // namespace tileprobe::passes::expand
