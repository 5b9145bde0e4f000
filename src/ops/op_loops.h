#pragma once

#include <cstddef>
#include <cstdint>

#include "numeric/simd_level.h"
#include "ops/elementwise.h"

namespace tileprobe {

/// The loops take inputs that are a multiple of this many bytes long.
inline constexpr std::size_t kOpBlock = 64;

/// An input whose byte `at` lies at `data + (at & mask)`. With a mask of 0, one block stands for all.
struct Stream {
  const std::byte* data;
  std::size_t mask;
};

/// A relation's answer for each way in which two numbers can compare.
struct Outcomes {
  std::uint8_t less, equal, greater, unordered;
};

using OpLoop = void (*)(std::byte* dst, const Stream* inputs, std::size_t bytes);
using RelationLoop = void (*)(std::byte* dst, const Stream* inputs, std::size_t bytes, Outcomes outcomes);

/// Null where there is none.
template <SimdLevel>
OpLoop op_loop(Op op, DType dtype);

template <SimdLevel>
RelationLoop relation_loop(DType dtype);

}  // namespace tileprobe
