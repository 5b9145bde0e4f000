#pragma once

#include "numeric/lanes.h"

namespace tileprobe::simd {
inline namespace TILEPROBE_LEVEL {

/// Within each span of lanes, takes units of lanes from `a` and `b` in turn, from the low or high half of the span.
template <std::size_t kUnit, std::size_t kSpan, std::size_t kHalf, IsVector V>
TILEPROBE_INLINE V zip(V a, V b) {
  return [&]<std::size_t... kLane>(std::index_sequence<kLane...>) {
    return __builtin_shufflevector(a, b,
                                   (kLane / kUnit % 2 * kLanes<V> + kLane / kSpan * kSpan + kHalf * kSpan / 2 +
                                    kLane % kSpan / kUnit / 2 * kUnit + kLane % kUnit)...);
  }(std::make_index_sequence<kLanes<V>>{});
}

/// Transposes the squares of units that make up each span. Zipping them as often as their side has bits does it.
template <std::size_t kUnit, std::size_t kSpan, std::size_t kDone = kUnit, IsVector V>
TILEPROBE_INLINE void transpose_units(V (&rows)[kLanes<V>]) {
  if constexpr (kDone < kSpan) {
    V zipped[kLanes<V>];
#pragma GCC unroll 16
    for (std::size_t row = 0; row < kLanes<V>; ++row) {
      const std::size_t first = row / kSpan * kSpan + row % kSpan / kUnit / 2 * kUnit + row % kUnit;
      const V a = rows[first], b = rows[first + kSpan / 2];
      zipped[row] = row / kUnit % 2 == 0 ? zip<kUnit, kSpan, 0>(a, b) : zip<kUnit, kSpan, 1>(a, b);
    }
#pragma GCC unroll 16
    for (std::size_t row = 0; row < kLanes<V>; ++row) rows[row] = zipped[row];
    transpose_units<kUnit, kSpan, 2 * kDone>(rows);
  }
}

/// Shuffles are cheap within 16 bytes, so those squares go first, and then move as wholes.
template <IsVector V>
TILEPROBE_INLINE void transpose(V (&rows)[kLanes<V>]) {
  constexpr std::size_t kNear = 16 / sizeof(Lane<V>);
  transpose_units<1, kNear>(rows);
  transpose_units<kNear, kLanes<V>>(rows);
}

}  // namespace TILEPROBE_LEVEL
}  // namespace tileprobe::simd
