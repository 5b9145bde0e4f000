#include "numeric/exact.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "numeric/dtype_table.h"
#include "numeric/hifloat8.h"

namespace tileprobe {
namespace {

static_assert(std::endian::native == std::endian::little);

using Kind = Exact::Kind;

std::uint64_t low_bits(int count) { return count >= 64 ? UINT64_MAX : (std::uint64_t{1} << count) - 1; }
std::uint64_t sign_bit(const TypeFacts& type) { return std::uint64_t{1} << (type.bits - 1); }

bool is_zero(Exact value) { return value.kind == Kind::finite && value.significand == 0; }

/// floor(log2(|value|))
int binade(Exact value) { return value.exponent + static_cast<int>(std::bit_width(value.significand)) - 1; }

/// The low 64 bits of |value| / 2^exponent, for a multiple of 2^exponent.
std::uint64_t in_units_of(Exact value, int exponent) {
  const int shift = value.exponent - exponent;
  if (shift >= 64 || shift <= -64) return 0;
  return shift >= 0 ? value.significand << shift : value.significand >> -shift;
}

/// What a rounding drops, against half of the last place that it keeps.
enum class Rest : std::uint8_t { none, under_half, half, over_half };

Rest rest_of(std::uint64_t significand, int dropped_bits) {
  const std::uint64_t rest = significand & low_bits(dropped_bits);
  if (rest == 0) return Rest::none;
  if (dropped_bits > 64) return Rest::under_half;
  const std::uint64_t half = std::uint64_t{1} << (dropped_bits - 1);
  return rest < half ? Rest::under_half : rest == half ? Rest::half : Rest::over_half;
}

bool rounds_outward(Round round, bool negative, bool odd, Rest rest) {
  if (rest == Rest::none) return false;
  switch (round) {
    case Round::nearest_even:
      return rest == Rest::over_half || (rest == Rest::half && odd);
    case Round::nearest_away:
      return rest != Rest::under_half;
    case Round::down:
      return negative;
    case Round::up:
      return !negative;
    case Round::toward_zero:
      return false;
    case Round::odd:
      return !odd;
  }
  return false;
}

Exact decode_ieee(const TypeFacts& type, std::uint64_t code) {
  const bool negative = (code & sign_bit(type)) != 0;
  const std::uint64_t size = code & ~sign_bit(type);
  if (size > type.largest_code) {
    return {size == type.overflow_code && size != type.nan_code ? Kind::infinite : Kind::nan, negative};
  }
  // Subnormals and the first binade share one spacing; each later binade doubles it.
  const std::uint64_t doublings = std::max<std::uint64_t>(size >> type.fraction_bits, 1) - 1;
  return {Kind::finite, negative, size - (doublings << type.fraction_bits),
          type.min_exponent - type.fraction_bits + static_cast<int>(doublings)};
}

/// The exponent of the last place that the type keeps of this number.
int last_place(const TypeFacts& type, Exact value) {
  const int top = std::max(binade(value), type.min_exponent);
  return top - (type.encoding == Encoding::tapered ? hifloat8::fraction_bits(top) : type.fraction_bits);
}

/// For a value that has been rounded to the type's precision.
bool exceeds_largest(const TypeFacts& type, Exact value) {
  const Exact largest = decode(type.dtype, type.largest_code);
  if (binade(value) != binade(largest)) return binade(value) > binade(largest);
  return in_units_of(value, largest.exponent) > largest.significand;
}

/// The code of the magnitude of a value, not zero, that the type holds.
std::uint64_t pack(const TypeFacts& type, Exact value) {
  const std::uint64_t units = in_units_of(value, last_place(type, value));
  if (type.encoding == Encoding::tapered) return hifloat8::pack(binade(value), units);
  const std::uint64_t doublings = std::max(binade(value) - type.min_exponent, 0);
  return type.encoding == Encoding::power ? doublings : (doublings << type.fraction_bits) + units;
}

std::uint64_t encode_magnitude(const TypeFacts& type, Exact value, CastMode mode) {
  const std::uint64_t beyond = mode.overflow == Overflow::saturate ? type.largest_code : type.overflow_code;
  if (value.kind == Kind::infinite) return beyond;
  const Exact rounded = round_to_multiple(value, last_place(type, value), mode.round);
  if (is_zero(rounded)) return 0;
  if (!exceeds_largest(type, rounded)) return pack(type, rounded);
  return rounds_outward(mode.round, value.negative, true, Rest::over_half) ? beyond : type.largest_code;
}

std::uint64_t encode_float(const TypeFacts& type, Exact value, CastMode mode) {
  if (value.kind == Kind::nan) return mode.overflow == Overflow::saturate ? 0 : type.nan_code;
  if (type.encoding == Encoding::power) value.negative = false;
  const std::uint64_t size = encode_magnitude(type, value, mode);
  const bool unsigned_code = size == type.nan_code || (size == 0 && type.encoding == Encoding::tapered);
  return value.negative && !unsigned_code ? size | sign_bit(type) : size;
}

std::uint64_t encode_integer(const TypeFacts& type, Exact value, CastMode mode) {
  if (value.kind == Kind::nan) return 0;
  const std::uint64_t most_negative = type.encoding == Encoding::twos_complement ? sign_bit(type) : 0;
  std::uint64_t size = value.negative ? most_negative : type.largest_code;
  if (value.kind == Kind::finite) {
    const Exact whole = round_to_multiple(value, 0, mode.round);
    const bool fits = is_zero(whole) || (binade(whole) < 64 && in_units_of(whole, 0) <= size);
    if (fits || mode.overflow == Overflow::wrap) size = in_units_of(whole, 0);
  }
  return (value.negative ? -size : size) & low_bits(type.bits);
}

}  // namespace

std::uint64_t read_code(DType dtype, const void* data, std::size_t index) {
  const auto* bytes = static_cast<const std::uint8_t*>(data);
  if (dtype == DType::i4) return (bytes[index / 2] >> (index % 2 * 4)) & 0xF;
  return visit_type(dtype, [&](auto type) -> std::uint64_t {
    typename decltype(type)::Code code;
    std::memcpy(&code, bytes + index * sizeof code, sizeof code);
    return code;
  });
}

void write_code(DType dtype, void* data, std::size_t index, std::uint64_t code) {
  auto* bytes = static_cast<std::uint8_t*>(data);
  if (dtype == DType::i4) {
    const std::size_t shift = index % 2 * 4;
    bytes[index / 2] = (bytes[index / 2] & ~(0xF << shift)) | ((code & 0xF) << shift);
    return;
  }
  visit_type(dtype, [&](auto type) {
    constexpr std::size_t kSize = sizeof(typename decltype(type)::Code);
    std::memcpy(bytes + index * kSize, &code, kSize);
  });
}

Exact decode(DType dtype, std::uint64_t code) {
  const TypeFacts& type = facts(dtype);
  switch (type.encoding) {
    case Encoding::ieee:
      return decode_ieee(type, code);
    case Encoding::tapered:
      return hifloat8::decode(code);
    case Encoding::power:
      if (code == type.nan_code) return {Kind::nan};
      return {Kind::finite, false, 1, static_cast<int>(code) + type.min_exponent};
    case Encoding::twos_complement:
      if ((code & sign_bit(type)) != 0) return {Kind::finite, true, -code & low_bits(type.bits)};
      break;
    case Encoding::truth:
      return {Kind::finite, false, code != 0};
    case Encoding::natural:
      break;
  }
  return {Kind::finite, false, code};
}

std::uint64_t encode(DType dtype, Exact value, CastMode mode) {
  const TypeFacts& type = facts(dtype);
  if (type.encoding == Encoding::truth) return !is_zero(value);
  return is_float(type) ? encode_float(type, value, mode) : encode_integer(type, value, mode);
}

Exact round_to_multiple(Exact value, int exponent, Round round) {
  if (value.kind != Kind::finite || value.exponent >= exponent) return value;
  const std::uint64_t kept = in_units_of(value, exponent);
  const Rest rest = rest_of(value.significand, exponent - value.exponent);
  return {Kind::finite, value.negative, kept + rounds_outward(round, value.negative, kept % 2 == 1, rest), exponent};
}

Exact from_double(double value) { return decode(DType::f64, std::bit_cast<std::uint64_t>(value)); }

double to_double(Exact value) { return std::bit_cast<double>(encode(DType::f64, value)); }

}  // namespace tileprobe
