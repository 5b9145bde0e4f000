#include "ops/approximation.h"

#include <bit>
#include <cmath>
#include <limits>
#include <vector>

namespace tileprobe {

void approximate(DType dtype, void* data, std::size_t count, Overflow overflow) {
  constexpr std::uint64_t kStep = std::uint64_t{1} << (std::numeric_limits<double>::digits - kApproximateBits);
  std::vector<double> wide(count);
  cast(DType::f64, wide.data(), dtype, data, count);
  for (double& value : wide) {
    if (std::isfinite(value)) value = std::bit_cast<double>((std::bit_cast<std::uint64_t>(value) + kStep / 2) & -kStep);
  }
  cast(dtype, data, DType::f64, wide.data(), count, {.overflow = overflow});
}

}  // namespace tileprobe
