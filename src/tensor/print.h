#pragma once

#include <string>

#include "tensor/tensor.h"

namespace tileprobe {

struct PrintOptions {
  int digits = 4;                 ///< Significant ones, of a float. An integer is exact.
  std::int64_t threshold = 1000;  ///< A tensor of this many elements shows only the ends of its axes.
  std::int64_t edge_items = 3;    ///< How many at each end.
};

/// The values in nested brackets, one row to a line:
///
///     [[0.5 1 ... 7.25]
///      [8 nan ... -inf]]
std::string print_values(const Tensor& tensor, const PrintOptions& options = {});

}  // namespace tileprobe
