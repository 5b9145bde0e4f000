#pragma once

// The order in which a reduction combines the tiles of its axis. Whatever cuts a reduction into tiles must follow this
// plan to give the same bits.

#include <cstdint>
#include <vector>

namespace tileprobe::ir {

/// x[i] = x[i] op x[from + i], for each i below `count`.
struct Pairing {
  std::int64_t from = 0;
  std::int64_t count = 0;
};

/// The steps that leave all of an axis in its first tile. The static `extent` gives the tree its form, and what is not
/// `valid` drops out of it. With 7 tiles:
///
///     [0 1] += [2 3]    halve the largest power of two
///     [0 1] += [4 5]    left-over tiles join once they fill the width
///     [0]   += [1]
///     [0]   += [6]
std::vector<Pairing> plan_tile_tree(std::int64_t extent, std::int64_t valid, std::int64_t tile);

}  // namespace tileprobe::ir
