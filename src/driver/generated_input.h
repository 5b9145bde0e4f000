#pragma once

#include "tensor/tensor.h"

namespace tileprobe::driver {

inline constexpr std::int64_t kMostGeneratedElements = std::int64_t{1} << 28;

/// Both ranges leave out their upper end. That of the integers is cut to what the type holds.
struct InputRange {
  float lowest = -2;
  float highest = 2;
  std::int64_t integers = 16;
  bool avoids_zero = false;  ///< Integers count from 1, if that leaves a choice.
};

/// Uniform numbers for a parameter that the user has no file for. One stream always gives the same.
Tensor generated_input(DType dtype, const Shape& shape, const InputRange& range, std::uint64_t stream);

}  // namespace tileprobe::driver
