#include "ir/operations/tile_tree.h"

#include <algorithm>
#include <bit>

namespace tileprobe::ir {

std::vector<Pairing> plan_tile_tree(std::int64_t extent, std::int64_t valid, std::int64_t tile) {
  std::vector<Pairing> plan;
  if (extent <= tile) return plan;
  const auto pair = [&](std::int64_t from, std::int64_t width) {
    if (from * tile < valid) plan.push_back({from * tile, std::min(width * tile, valid - from * tile)});
  };
  const std::int64_t tiles = (extent - 1) / tile + 1;
  auto taken = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(tiles)));
  for (std::int64_t width = taken / 2; width > 0; width /= 2) {
    pair(width, width);
    if (tiles - taken < width) continue;
    pair(taken, width);
    taken += width;
  }
  return plan;
}

}  // namespace tileprobe::ir
