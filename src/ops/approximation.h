#pragma once

#include <cstddef>

#include "numeric/cast.h"

namespace tileprobe {

/// The significant bits of an approximate instruction's result. The vendor says that `Rsqrt` and `Reciprocal` miss a
/// relative error of 1e-3, and gives no bound. This is a model: the most bits that still miss it.
inline constexpr int kApproximateBits = 9;

/// Rounds floats to that many bits, in place, with ties away from zero.
void approximate(DType dtype, void* data, std::size_t count, Overflow overflow = Overflow::standard);

}  // namespace tileprobe
