#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "numeric/cast.h"

namespace tileprobe {

enum class Reduction : std::uint8_t { sum, max, min, prod };

enum class Order : std::uint8_t {
  tree,  ///< Neighbours in pairs, level by level; an odd one out is carried up.
  left_to_right,
};

std::string_view name(Reduction reduction);

/// Starts the fold; padding that holds it is harmless.
double identity(Reduction reduction);

/// Folds `count` (at least 1) contiguous elements into `*dst`, rounding to `dtype` at every step. A NaN wins a
/// maximum or a minimum. Returns the index of the first winner, and 0 for a sum. A sum saturates at
/// every step; a maximum or a minimum, once it has been found.
std::size_t reduce(Reduction reduction, Order order, DType dtype, void* dst, const void* src, std::size_t count,
                   Overflow overflow = Overflow::standard);

/// As `reduce` in the order of the tree, but spares the search for the winner.
void reduce_to_value(Reduction reduction, DType dtype, void* dst, const void* src, std::size_t count);

}  // namespace tileprobe
