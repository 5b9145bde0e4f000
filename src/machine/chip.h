#pragma once

#include <cstdint>
#include <string_view>

namespace tileprobe {

inline constexpr std::int64_t kBlockBytes = 32;
inline constexpr std::int64_t kRepeatBytes = 256;
inline constexpr std::int64_t kMaxRepeats = 255;
inline constexpr std::int64_t kCacheLineBytes = 64;
inline constexpr std::int64_t kUbBytes = std::int64_t{192} * 1024;

constexpr std::int64_t divide_up(std::int64_t value, std::int64_t unit) { return (value + unit - 1) / unit; }
constexpr std::int64_t round_up(std::int64_t value, std::int64_t unit) { return divide_up(value, unit) * unit; }

struct Chip {
  std::string_view name;
  std::uint32_t vector_cores = 0;
  std::string_view architecture = "DAV_2201";
};

/// By a name such as "Ascend910B3" or "A2", in any letter case; the default for an empty one. Refuses others.
Chip find_chip(std::string_view soc);

}  // namespace tileprobe
