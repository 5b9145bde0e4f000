#pragma once

// The cube core's arithmetic on Values, wherever they were loaded from.

#include <optional>

#include "machine/instruction.h"

namespace tileprobe {

/// The rows of a left factor, or the columns of a right one. Steps are in elements.
struct FactorLines {
  const Values& values;
  std::int64_t count = 0;
  std::int64_t line_step = 0;
  std::int64_t depth_step = 1;
};

/// Row-major sums in `float`, or in int32 for integers. With `hf32`, `float` factors are first rounded to that format.
Values product(Instruction& instruction, const FactorLines& left, const FactorLines& right, std::int64_t depth,
               std::optional<Round> hf32 = {});

/// `rows` copies of a row, one after another. A scalar stays one.
Values repeated_rows(const Values& row, std::int64_t rows);

/// Scales row-major sums on their way out of L0C. `factors` are 64-bit words, a scalar or one for each column, which
/// hold a scale and, for results of 8 bits, an offset.
Values quantised(Instruction& instruction, const Values& sums, const Values& factors, DType to);

}  // namespace tileprobe
