#include "numeric/simd_level.h"

#include <cstdlib>
#include <string>

#include "base/error.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace tileprobe {
namespace {

#if defined(__x86_64__)
// Clang 14 does not know this feature by name.
bool has_f16c() {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  return __get_cpuid(1, &eax, &ebx, &ecx, &edx) != 0 && (ecx & bit_F16C) != 0;
}

bool has_avx2() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && has_f16c(); }

bool has_avx512() {
  return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}
#endif

SimdLevel host_level_named(std::string_view wanted, std::string_view source) {
  std::string offered;
  for (const SimdLevel level : host_simd_levels()) {
    if (name(level) == wanted) return level;
    offered += fmt::format("{}{}", offered.empty() ? "" : ", ", name(level));
  }
  refuse("{} must be one of the levels that this CPU runs: {}", source, offered);
}

}  // namespace

std::string_view name(SimdLevel level) {
  constexpr std::string_view kNames[] = {"plain", "sse2", "avx2", "avx512", "neon"};
  return kNames[static_cast<int>(level)];
}

std::vector<SimdLevel> host_simd_levels() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  std::vector<SimdLevel> levels = {SimdLevel::plain, SimdLevel::sse2};
  if (has_avx2()) levels.push_back(SimdLevel::avx2);
  if (has_avx512()) levels.push_back(SimdLevel::avx512);
  return levels;
#else
  return {SimdLevel::plain, SimdLevel::neon};
#endif
}

void force_simd_level(SimdLevel level) {
  detail::chosen_simd_level = static_cast<int>(host_level_named(name(level), "the SIMD level"));
}

std::atomic<int> detail::chosen_simd_level = kUnchosen;

SimdLevel detail::choose_simd_level() {
  constexpr const char* kVariable = "TILEPROBE_SIMD";
  const char* wanted = std::getenv(kVariable);
  const SimdLevel level = wanted && *wanted ? host_level_named(wanted, kVariable) : host_simd_levels().back();
  chosen_simd_level = static_cast<int>(level);
  return level;
}

}  // namespace tileprobe
