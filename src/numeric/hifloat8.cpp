#include "numeric/hifloat8.h"

#include <bit>
#include <cstdlib>

#include "numeric/dtype_table.h"

namespace tileprobe::hifloat8 {
namespace {

struct Band {
  unsigned first_code;
  int fraction_bits;
};

/// By the width of the exponent field.
constexpr Band kBands[] = {{0b0001'000, 3}, {0b001'0000, 3}, {0b01'00000, 3}, {0b10'00000, 2}, {0b11'00000, 1}};
constexpr int kWidest = 4;
constexpr int kSubnormalBias = 23;
constexpr unsigned kSign = 0x80;

int field_width(int exponent) { return static_cast<int>(std::bit_width(static_cast<unsigned>(std::abs(exponent)))); }

}  // namespace

int fraction_bits(int exponent) {
  const int width = field_width(exponent);
  return width > kWidest ? 0 : kBands[width].fraction_bits;
}

Exact decode(std::uint64_t code) {
  const bool negative = (code & kSign) != 0;
  const unsigned size = code & (kSign - 1);
  if (code == facts(DType::hif8).nan_code) return {Exact::Kind::nan};
  if (size == facts(DType::hif8).overflow_code) return {Exact::Kind::infinite, negative};
  if (size < kBands[0].first_code) {
    return {Exact::Kind::finite, negative, size != 0, static_cast<int>(size) - kSubnormalBias};
  }
  int width = kWidest;
  while (size < kBands[width].first_code) --width;
  const Band band = kBands[width];
  const int field = static_cast<int>(size - band.first_code) >> band.fraction_bits;
  const int top_bit = (1 << width) / 2;
  const int exponent = (field & top_bit) != 0 ? -field : field | top_bit;
  const unsigned one = 1U << band.fraction_bits;
  return {Exact::Kind::finite, negative, one + size % one, exponent - band.fraction_bits};
}

std::uint64_t pack(int exponent, std::uint64_t significand) {
  const int width = field_width(exponent);
  if (width > kWidest) return exponent + kSubnormalBias;
  const Band band = kBands[width];
  const int top_bit = (1 << width) / 2;
  const unsigned field = exponent < 0 ? -exponent : exponent - top_bit;
  return band.first_code + (field << band.fraction_bits) + significand - (1U << band.fraction_bits);
}

}  // namespace tileprobe::hifloat8
