#include <cmath>

#include "base/error.h"
#include "compare/compare.h"

namespace tileprobe {

DType coarser(DType one, DType other) {
  if (is_float(one) != is_float(other)) return is_float(one) ? one : other;
  if (!is_float(one)) return bits(other) < bits(one) ? other : one;
  return epsilon(other) > epsilon(one) ? other : one;
}

Tolerance default_tolerance(DType actual, DType golden) {
  switch (const DType dtype = coarser(actual, golden)) {
    case DType::f64:
      return {.rtol = 1e-7, .atol = 1e-7};
    case DType::f32:
      return {.rtol = 1.3e-6, .atol = 1e-5};
    case DType::f16:
      return {.rtol = 2e-3, .atol = 1e-5};
    case DType::bf16:
      return {.rtol = 1.6e-2, .atol = 1e-5};
    case DType::f8e4m3:  // One step, among the subnormals too.
      return {.rtol = epsilon(dtype), .atol = 0x1p-9};
    case DType::f8e5m2:
    case DType::hif8:
      return {.rtol = 0.25, .atol = 0x1p-16};
    default:  // Integers, and scales that are bare exponents.
      return {};
  }
}

void ToleranceRequest::check() const {
  for (const auto& [part, value] : {std::pair("rtol", rtol), std::pair("atol", atol)}) {
    if (value && !(*value >= 0)) refuse("{} must be a number that is not negative, but it is {}", part, *value);
  }
}

Tolerance ToleranceRequest::resolve(DType actual, DType golden) const {
  check();
  const Tolerance fitting = default_tolerance(actual, golden);
  return {.rtol = rtol.value_or(fitting.rtol), .atol = atol.value_or(fitting.atol)};
}

}  // namespace tileprobe
