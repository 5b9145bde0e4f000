#pragma once

#include <limits>
#include <string_view>

#include "ops/elementwise.h"
#include "ops/reduction.h"

namespace tileprobe {

struct ReductionFacts {
  std::string_view name;
  Op combine;
  double identity;
  bool selects;  ///< Whether the result is one of the elements, so that the order does not matter.
};

/// In the order of `Reduction`.
inline constexpr ReductionFacts kReductions[] = {
    {.name = "sum", .combine = Op::add, .identity = 0.0, .selects = false},
    {.name = "max", .combine = Op::max, .identity = -std::numeric_limits<double>::infinity(), .selects = true},
    {.name = "min", .combine = Op::min, .identity = std::numeric_limits<double>::infinity(), .selects = true},
    {.name = "prod", .combine = Op::mul, .identity = 1.0, .selects = false},
};

[[gnu::always_inline]] constexpr const ReductionFacts& facts(Reduction reduction) {
  return kReductions[static_cast<int>(reduction)];
}

}  // namespace tileprobe
