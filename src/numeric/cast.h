#pragma once

#include <cstddef>
#include <cstdint>

#include "numeric/dtype.h"

namespace tileprobe {

enum class Round : std::uint8_t { nearest_even, nearest_away, down, up, toward_zero, odd };

enum class Overflow : std::uint8_t {
  standard,  ///< Floats overflow as IEEE 754 says; integers saturate, and NaN becomes 0.
  saturate,  ///< Floats too are clamped to their largest finite value, and NaN becomes 0.
  wrap,      ///< Integers keep their low bits, as NumPy and PyTorch do; floats are as in `standard`.
};

struct CastMode {
  Round round = Round::nearest_even;
  Overflow overflow = Overflow::standard;
};

/// Converts `count` contiguous elements with one rounding. `dst` may equal `src` if `to` is no wider than `from`.
/// A cast to the same type copies the bits, unless it saturates; any other gives one and the same NaN for every NaN.
void cast(DType to, void* dst, DType from, const void* src, std::size_t count, CastMode mode = {});

/// Rounds floats to whole numbers of the same type.
void round_to_whole(DType dtype, void* dst, const void* src, std::size_t count, Round round);

/// Element `index` as a double: exact, but for 64-bit integers above 2^53.
double load(DType dtype, const void* data, std::size_t index = 0);

void store(DType dtype, void* data, std::size_t index, double value, CastMode mode = {});

/// Whether no element is a NaN or an infinity. Runs at memory speed.
bool all_finite(DType dtype, const void* data, std::size_t count);

}  // namespace tileprobe
