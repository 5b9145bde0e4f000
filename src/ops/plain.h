#pragma once

// The slow, obvious definition of the ops, one element at a time. Elements are passed as their codes.

#include <array>
#include <compare>
#include <cstdint>

#include "ops/elementwise.h"

namespace tileprobe::plain {

using Operands = std::array<std::uint64_t, 3>;

/// `op` must accept `dtype`. A rare op has only one definition for floats, which is not here.
std::uint64_t evaluate(Op op, DType dtype, const Operands& operands, Overflow overflow);

std::partial_ordering order(DType dtype, std::uint64_t left, std::uint64_t right);

}  // namespace tileprobe::plain
