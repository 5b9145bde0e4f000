#pragma once

#include <cstddef>
#include <cstdint>

// What a file may ask of us. docs/formats.md lists these.
namespace tileprobe::formats {

inline constexpr std::size_t kMaxRank = 32;
inline constexpr std::int64_t kMaxElements = std::int64_t{1} << 40;
inline constexpr std::size_t kMaxTensors = 100'000;
inline constexpr std::size_t kMaxNameBytes = 4096;
inline constexpr std::size_t kMaxUnpackedGiB = 4;
inline constexpr std::size_t kMaxSafetensorsHeaderMiB = 32;

inline constexpr std::size_t kMaxPickleSteps = 4'000'000;
inline constexpr std::size_t kMaxPickleDepth = 100;
inline constexpr std::int64_t kMaxRepeatedElements = std::int64_t{1} << 32;

inline constexpr std::size_t kMaxTextGiB = 1;
inline constexpr std::size_t kMaxTextItems = std::size_t{1} << 26;

}  // namespace tileprobe::formats
