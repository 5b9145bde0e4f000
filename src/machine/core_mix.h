#pragma once

#include <cstdint>

namespace tileprobe {

/// The cores that a launch starts for each of its blocks.
struct CoreMix {
  std::uint32_t cubes = 0;
  std::uint32_t vectors = 1;

  [[nodiscard]] bool is_mixed() const { return cubes > 0 && vectors > 0; }
};

}  // namespace tileprobe
