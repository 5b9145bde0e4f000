#pragma once

// The slow, obvious definition of every conversion: decode to an exact number, then encode that with one rounding.

#include <cstddef>
#include <cstdint>

#include "numeric/cast.h"

namespace tileprobe {

/// ±significand * 2^exponent, which holds any element of any type.
struct Exact {
  enum class Kind : std::uint8_t { finite, infinite, nan };

  Kind kind = Kind::finite;
  bool negative = false;
  std::uint64_t significand = 0;
  int exponent = 0;
};

/// An element's bits, as an unsigned number.
std::uint64_t read_code(DType dtype, const void* data, std::size_t index);
void write_code(DType dtype, void* data, std::size_t index, std::uint64_t code);

Exact decode(DType dtype, std::uint64_t code);
std::uint64_t encode(DType dtype, Exact value, CastMode mode = {});

/// Rounds to a multiple of 2^exponent.
Exact round_to_multiple(Exact value, int exponent, Round round);

Exact from_double(double value);
double to_double(Exact value);

}  // namespace tileprobe
