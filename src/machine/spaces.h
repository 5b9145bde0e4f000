#pragma once

// The memories of one core share one range of addresses, far apart, so that every check is written once for all.

#include <cstdint>
#include <string_view>

#include "base/ranges.h"
#include "machine/chip.h"

namespace tileprobe {

enum class Space : std::uint8_t { ub, l1, l0a, l0b, l0c, bias, fixpipe };
inline constexpr std::size_t kSpaceCount = 7;

struct SpaceFacts {
  std::string_view name;
  std::int64_t base;
  std::int64_t bytes;
  std::int64_t most_bytes;  ///< How far it may be pretended to reach, once a fault has said that it does not.
  std::int64_t alignment;

  [[nodiscard]] constexpr Range range() const { return {base, base + bytes}; }
};

inline constexpr std::int64_t kKiB = 1024;
inline constexpr SpaceFacts kSpaces[kSpaceCount] = {
    {"UB", 0, kUbBytes, 64 * kUbBytes, kBlockBytes},
    {"L1", 16384 * kKiB, Memories{}.l1, 2048 * kKiB, kBlockBytes},
    {"L0A", 18432 * kKiB, Memories{}.l0a, 384 * kKiB, 512},
    {"L0B", 18816 * kKiB, Memories{}.l0b, 384 * kKiB, 512},
    {"L0C", 19200 * kKiB, Memories{}.l0c, 1024 * kKiB, 64},
    {"the bias table", 20224 * kKiB, Memories{}.bias, 128 * kKiB, 64},
    {"the fixpipe buffer", 20352 * kKiB, 2 * kKiB, 128 * kKiB, 64},
};
inline constexpr std::int64_t kLocalAddresses = kSpaces[kSpaceCount - 1].base + kSpaces[kSpaceCount - 1].most_bytes;

constexpr const SpaceFacts& facts(Space space) { return kSpaces[static_cast<std::size_t>(space)]; }

/// UB for an address that lies in none.
constexpr Space space_of(std::int64_t address) {
  std::size_t index = address < kLocalAddresses ? kSpaceCount - 1 : 0;
  while (index > 0 && address < kSpaces[index].base) --index;
  return static_cast<Space>(index);
}

}  // namespace tileprobe
