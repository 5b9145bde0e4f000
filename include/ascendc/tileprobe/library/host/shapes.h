// What the host's helpers make of a shape.
#pragma once

#include <cstdint>

#include "graph/tensor.h"
#include "graph/types.h"

namespace AscendC {

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;

}  // namespace AscendC

namespace tileprobe {

/// A negative axis counts from the end. One that the shape lacks has the size 1.
inline uint32_t size_along(const ge::Shape& shape, int64_t axis) {
  const auto rank = static_cast<int64_t>(shape.GetDimNum());
  if (axis < 0) axis += rank;
  return axis < 0 || axis >= rank ? 1 : static_cast<uint32_t>(shape.GetDim(static_cast<size_t>(axis)));
}

/// The product of all sizes but the last.
inline uint32_t rows_in(const ge::Shape& shape) {
  uint32_t rows = 1;
  for (int64_t axis = 0; axis + 1 < static_cast<int64_t>(shape.GetDimNum()); ++axis) rows *= size_along(shape, axis);
  return rows;
}

inline uint32_t elements_of(const ge::Shape& shape) { return rows_in(shape) * size_along(shape, -1); }

/// So many elements, rounded up to whole blocks.
inline uint32_t in_whole_blocks(uint32_t count, uint32_t type_size) {
  return type_size == 0 ? count : (count * type_size + 31) / 32 * 32 / type_size;
}

}  // namespace tileprobe
