#pragma once

// Rounding, for whole vectors. The tests hold each function to the same bits as exact.h.

#include "numeric/cast.h"
#include "numeric/dtype_table.h"
#include "numeric/lanes.h"

namespace tileprobe::simd {
inline namespace TILEPROBE_LEVEL {

template <Real V>
using TypeOf = Type<Single<V> ? DType::f32 : DType::f64>;

/// A float's bits in signed lanes, which every level can compare.
template <Real V>
using SignedBitsOf = Like<std::make_signed_t<Lane<BitsOf<V>>>, V>;

constexpr double two_to_the(int exponent) {
  return __builtin_bit_cast(double, static_cast<std::uint64_t>(exponent + 1023) << 52);
}

/// From here on every float is whole. Adding it rounds a smaller one to nearest even, and leaves that in the low bits.
template <Real V>
inline constexpr Lane<V> kAllWhole = two_to_the(TypeOf<V>::kFacts.fraction_bits);

template <Real V>
TILEPROBE_INLINE V nearest_whole_size(V size) {
  return size < kAllWhole<V> ? (size + kAllWhole<V>)-kAllWhole<V> : size;
}

template <Real V>
TILEPROBE_INLINE V to_whole(V x, Round round) {
  const V size = magnitude(x);
  const V nearest = nearest_whole_size(size);
  if (round == Round::nearest_even) return with_sign_of(x, nearest);
  const V inward = nearest > size ? nearest - 1 : nearest;
  const V outward = nearest < size ? nearest + 1 : nearest;
  V whole = inward;
  if (round == Round::nearest_away) whole = size - inward < 0.5F ? inward : outward;
  if (round == Round::down) whole = x < 0 ? outward : inward;
  if (round == Round::up) whole = x < 0 ? inward : outward;
  if (round == Round::odd) whole = nearest_whole_size(inward / 2) == inward / 2 ? outward : inward;
  return with_sign_of(x, whole);
}

/// The range of an integer type that int32 can hold.
template <typename T>
inline constexpr std::int32_t kHighest = T::kFacts.largest_code;
template <typename T>
inline constexpr std::int32_t kLowest = std::is_signed_v<typename T::Stored> ? -kHighest<T> - 1 : 0;

/// Rounds, and saturates to the range of `To`.
template <typename To, Real V>
TILEPROBE_INLINE Like<std::int32_t, V> to_integer(V x, Round round) {
  const V whole = to_whole(is_nan(x) ? V{} : x, round);
  if constexpr (Single<V> && To::kId == DType::i32) {  // No float equals kHighest.
    return whole < 0x1p31F ? convert<std::int32_t>(clamp(whole, -0x1p31F, 0x1.fffffep30F)) : kHighest<To>;
  } else {
    return convert<std::int32_t>(clamp(whole, kLowest<To>, kHighest<To>));
  }
}

/// `size >> shift`, rounded. `negative` has all bits set in the lanes of negative numbers.
template <typename I>
TILEPROBE_INLINE I shift_rounding(I size, int shift, I negative, Round round) {
  const I dropped = (splat<I>(1) << shift) - 1;
  I increment{};
  if (round == Round::nearest_even) increment = (dropped >> 1) + ((size >> shift) & 1);
  if (round == Round::nearest_away) increment = (dropped >> 1) + 1;
  if (round == Round::down) increment = dropped & negative;
  if (round == Round::up) increment = dropped & ~negative;
  if (round == Round::odd) increment = dropped & (((size >> shift) & 1) - 1);
  return (size + increment) >> shift;
}

/// All bits set in the lanes where an overflow stops at the largest finite value.
template <typename I>
TILEPROBE_INLINE I stops_at_largest(I negative, Round round) {
  if (round == Round::down) return ~negative;
  if (round == Round::up) return negative;
  return splat<I>(round == Round::toward_zero || round == Round::odd ? -1 : 0);
}

/// The code of a subnormal's magnitude counts multiples of the smallest value.
template <typename To, Real V>
TILEPROBE_INLINE SignedBitsOf<V> subnormal_codes(V x, Round round) {
  constexpr Lane<V> kScale = two_to_the(To::kFacts.fraction_bits - To::kFacts.min_exponent);
  const V multiples = magnitude(to_whole(x * kScale, round));
  return reinterpret<SignedBitsOf<V>>(bits_of(multiples + kAllWhole<V>) - bits_of(kAllWhole<V>));
}

/// The codes of `x`, rounded to a narrower IEEE-style type.
template <typename To, Real V>
TILEPROBE_INLINE SignedBitsOf<V> to_codes(V x, Round round) {
  using I = SignedBitsOf<V>;
  constexpr TypeFacts kWide = TypeOf<V>::kFacts;
  constexpr int kDropped = kWide.fraction_bits - To::kFacts.fraction_bits;
  constexpr int kLostBinades = To::kFacts.min_exponent - kWide.min_exponent;
  constexpr Lane<I> kInfinity = kWide.overflow_code, kSign = Lane<I>{1} << (To::kFacts.bits - 1);
  constexpr Lane<I> kLargest = To::kFacts.largest_code, kOverflow = To::kFacts.overflow_code;
  constexpr Lane<I> kNan = To::kFacts.nan_code;

  const I negative = reinterpret<I>(x) >> (kWide.bits - 1);
  const I size = reinterpret<I>(magnitude(x));
  I code = shift_rounding(size - (Lane<I>{kLostBinades} << kWide.fraction_bits), kDropped, negative, round);
  if constexpr (kLostBinades > 0) {
    constexpr Lane<V> kLeastNormal = two_to_the(To::kFacts.min_exponent);
    const I tiny = magnitude(x) < kLeastNormal;
    code &= ~tiny;
    if (any(size & tiny)) code |= subnormal_codes<To>(x, round) & tiny;
  }
  const I finite = (size - kInfinity) >> (kWide.bits - 1);
  code = lesser(code, kOverflow + (finite & stops_at_largest(negative, round) & (kLargest - kOverflow)));
  if constexpr (kOverflow == kNan) {
    return size > kInfinity || code == kNan ? kNan : code | (negative & kSign);
  } else {
    return size > kInfinity ? kNan : code | (negative & kSign);
  }
}

/// The values of codes of a narrow IEEE-style type, by integer arithmetic.
template <typename From>
TILEPROBE_INLINE Floats from_codes(Ints code) {
  constexpr TypeFacts kWide = facts(DType::f32), kNarrow = From::kFacts;
  constexpr int kSign = 1 << (kNarrow.bits - 1), kLargest = kNarrow.largest_code;
  constexpr int kInfinity = kNarrow.overflow_code == kNarrow.nan_code ? -1 : int{kNarrow.overflow_code};
  constexpr int kRebias = (kNarrow.min_exponent - kWide.min_exponent) << kWide.fraction_bits;
  constexpr float kSmallest = two_to_the(kNarrow.min_exponent - kNarrow.fraction_bits);

  const Ints size = code & (kSign - 1);
  const Floats normal = reinterpret<Floats>((size << (kWide.fraction_bits - kNarrow.fraction_bits)) + kRebias);
  const Floats finite = size < (1 << kNarrow.fraction_bits) ? convert<float>(size) * kSmallest : normal;
  const Floats special = size == kInfinity ? splat<Floats>(__builtin_inff()) : splat<Floats>(__builtin_nanf(""));
  return with_sign_of(reinterpret<Floats>(code << (kWide.bits - kNarrow.bits)), size > kLargest ? special : finite);
}

}  // namespace TILEPROBE_LEVEL
}  // namespace tileprobe::simd
