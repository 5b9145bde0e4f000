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

/// A fractal of the cube core has this many rows, of one block each. In L0C it is as many elements wide.
inline constexpr std::int64_t kFractalRows = 16;

inline constexpr std::string_view kArchitecture950 = "DAV_3510";

/// The bytes of one core's memories.
struct Memories {
  std::int64_t ub = kUbBytes;
  std::int64_t l1 = std::int64_t{512} * 1024;
  std::int64_t l0a = std::int64_t{64} * 1024;
  std::int64_t l0b = std::int64_t{64} * 1024;
  std::int64_t l0c = std::int64_t{128} * 1024;
  std::int64_t bias = 1024;
};

struct Chip {
  std::string_view name;
  std::uint32_t vector_cores = 0;
  std::string_view architecture = "DAV_2201";
  Memories memories;

  [[nodiscard]] std::uint32_t cube_cores() const { return vector_cores / 2; }
  [[nodiscard]] bool is_950() const { return architecture == kArchitecture950; }
};

/// By a name such as "Ascend910B3" or "A2", in any letter case; the default for an empty one. Refuses others.
Chip find_chip(std::string_view soc);

}  // namespace tileprobe
