#pragma once

#include <cstddef>

#include "numeric/simd_level.h"
#include "ops/reduction.h"

namespace tileprobe {

/// As `reduce`, with no saturation. `winner` may be null.
using ReductionLoop = void (*)(Order order, void* dst, const std::byte* src, std::size_t count, std::size_t* winner);

/// Null where there is none.
template <SimdLevel>
ReductionLoop reduction_loop(Reduction reduction, DType dtype);

}  // namespace tileprobe
