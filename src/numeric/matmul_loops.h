#pragma once

// The loops of matrix multiply work on packed blocks: rows of cells, each a float, a double, or the two int16 that hold
// two neighbours along K of an int8 matrix.

#include <cstddef>
#include <cstdint>

#include "numeric/matmul.h"
#include "numeric/simd_level.h"

namespace tileprobe {

/// Loops may touch up to the next multiple of this many rows or cells, so buffers are rounded up to it.
inline constexpr std::int64_t kPackedMultiple = 32;

/// A packed block of A is at most this many cells deep. Its rows lie a little further apart, to spread over the cache.
inline constexpr std::int64_t kPackedDepth = 256;
inline constexpr std::int64_t kPackedStepOfA = kPackedDepth + 16;

/// Part of A, or of the transpose of B: `lines` rows that run along K.
struct Panel {
  Matrix matrix;
  std::int64_t lines;
  std::int64_t depth;
  const float* byte_values;  ///< What each code means, if they are 8-bit floats.
};

struct Cells {
  std::byte* data;
  std::int64_t step;  ///< Between rows, in cells.
};

struct ProductLoops {
  /// The rows of `to` run along K for A, and across it for B.
  void (*pack)(Cells to, const Panel& from, bool rows_along_k);
  void (*accumulate)(Cells sums, const std::byte* a, Cells b, std::int64_t rows, std::int64_t cells,
                     std::int64_t columns);
};

template <SimdLevel>
ProductLoops product_loops(DType accumulator);

}  // namespace tileprobe
