#pragma once

// One loop body, compiled for each instruction set and chosen at run time. In any room:
//
//     // total.h
//     template <SimdLevel> float total(const float* data, std::size_t count);
//
//     // total.simd.cpp: the name has the build compile it once for each level
//     #include "numeric/lanes.h"
//     template <SimdLevel> float total(const float* data, std::size_t count) { ... simd::Floats ... }
//     template float total<simd::kLevel>(const float*, std::size_t);
//
//     // the caller
//     at_simd_level([&](auto level) { return total<level>(data, count); });
//
// The linker keeps one copy of each inline function, and may keep the one with AVX-512 in it. So a *.simd.cpp file
// holds its helpers in an unnamed namespace, and uses no containers or strings. The test `simd_leaks` checks this.

#include <atomic>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <vector>

namespace tileprobe {

enum class SimdLevel : std::uint8_t {
  plain,  ///< The slow, obvious definitions.
  sse2,
  avx2,
  avx512,
  neon,
};

std::string_view name(SimdLevel level);

/// The levels that this CPU can run, from `plain` to the best.
std::vector<SimdLevel> host_simd_levels();

/// Holds for the whole process. Refuses a level that this CPU lacks.
void force_simd_level(SimdLevel level);

namespace detail {
inline constexpr int kUnchosen = -1;
extern std::atomic<int> chosen_simd_level;
SimdLevel choose_simd_level();
}  // namespace detail

/// The level that was forced, else the one that the variable TILEPROBE_SIMD names, else the best.
inline SimdLevel simd_level() {
  const int chosen = detail::chosen_simd_level.load(std::memory_order_relaxed);
  return chosen == detail::kUnchosen ? detail::choose_simd_level() : static_cast<SimdLevel>(chosen);
}

template <SimdLevel kLevel>
using SimdTag = std::integral_constant<SimdLevel, kLevel>;

/// Calls `body` with the current level as a constant. For `plain` that is the baseline, SSE2 or NEON.
template <typename Body>
decltype(auto) at_simd_level(Body&& body) {
#if defined(__x86_64__)
  const SimdLevel level = simd_level();
  if (level == SimdLevel::avx512) return body(SimdTag<SimdLevel::avx512>{});
  if (level == SimdLevel::avx2) return body(SimdTag<SimdLevel::avx2>{});
  return body(SimdTag<SimdLevel::sse2>{});
#else
  return body(SimdTag<SimdLevel::neon>{});
#endif
}

}  // namespace tileprobe
