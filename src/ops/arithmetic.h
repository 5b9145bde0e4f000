#pragma once

// The ops whose meaning takes more than an operator. Each serves plain numbers and vectors alike.

#include "numeric/lanes.h"
#include "ops/rare/functions.h"

namespace tileprobe::simd {
inline namespace TILEPROBE_LEVEL {

template <typename V>
TILEPROBE_INLINE V absolute(V x) {
  if constexpr (Real<V>) {
    return magnitude(x);
  } else {
    return x > 0 ? x : -x;
  }
}

/// -1, 0 or 1. A NaN gives 0, as in PyTorch.
template <typename V>
TILEPROBE_INLINE V signum(V x) {
  const V one = splat<V>(1);
  return x > 0 ? one : x < V{} ? -one : V{};
}

/// 1 for a negative number or -0. The sign of a NaN depends on the CPU that made it, so a NaN gives 0.
template <typename V>
TILEPROBE_INLINE V sign_bit(V x) {
  const V one = splat<V>(1);
  if constexpr (Real<V>) {
    return bits_of(with_one_nan(x)) >= kSignBit<V> ? one : V{};
  } else {
    return x < V{} ? one : V{};
  }
}

/// A NaN counts as positive, for the same reason.
template <Real V>
TILEPROBE_INLINE V copy_sign(V x, V sign) {
  return with_sign_of(with_one_nan(sign), magnitude(x));
}

/// A NaN wins, and +0 is above -0.
template <typename V>
TILEPROBE_INLINE V maximum(V a, V b) {
  if constexpr (Real<V>) {
    return is_nan(a) ? a : a == b ? reinterpret<V>(bits_of(a) & bits_of(b)) : greater(a, b);
  } else {
    return greater(a, b);
  }
}

/// A NaN wins, and -0 is below +0.
template <typename V>
TILEPROBE_INLINE V minimum(V a, V b) {
  if constexpr (Real<V>) {
    return is_nan(a) ? a : a == b ? reinterpret<V>(bits_of(a) | bits_of(b)) : lesser(a, b);
  } else {
    return lesser(a, b);
  }
}

template <typename V>
TILEPROBE_INLINE V product(V a, V b) {
  if constexpr (std::is_same_v<V, Wide>) {
    // Two uint64 can overflow even this. Wrapping needs only the low bits, and saturating only that it is huge.
    Wide exact = 0;
    return __builtin_mul_overflow(a, b, &exact) ? (Wide{1} << 126) + static_cast<std::uint64_t>(exact) : exact;
  } else {
    return a * b;
  }
}

/// Integers round toward zero, and give 0 for a divisor of 0.
template <typename V>
TILEPROBE_INLINE V quotient(V a, V b) {
  if constexpr (Real<V>) {
    return a / b;
  } else if constexpr (IsVector<V>) {
    for (std::size_t i = 0; i < kLanes<V>; ++i) a[i] = quotient<Lane<V>>(a[i], b[i]);
    return a;
  } else {
    const bool by_minus_one = !std::is_unsigned_v<V> && b == static_cast<V>(-1);  // Would trap on the lowest value.
    return b == 0 ? 0 : by_minus_one ? -a : a / b;
  }
}

/// The sign bit decides, so -0 is scaled too.
template <typename V>
TILEPROBE_INLINE V leaky_relu(V x, V slope) {
  if constexpr (Real<V>) {
    return bits_of(x) >= kSignBit<V> ? x * slope : x;
  } else {
    return x > 0 ? x : product(x, slope);
  }
}

template <typename V>
inline constexpr int kLastBit = 8 * sizeof(Lane<V>) - 1;

/// A count that is negative or too big shifts every bit out.
template <typename V>
TILEPROBE_INLINE V shift_left(V x, V count) {
  return (count & kLastBit<V>) == count ? x << (count & kLastBit<V>) : V{};
}

template <typename V>
TILEPROBE_INLINE V shift_right(V x, V count) {
  return (count & kLastBit<V>) == count ? x >> (count & kLastBit<V>) : x >> kLastBit<V> >> 1;
}

template <typename V>
TILEPROBE_INLINE V mul_add(V a, V b, V c) {
  if constexpr (Real<V>) {
    return fused(a, b, c);
  } else {
    return product(a, b) + c;
  }
}

/// a * b + c for floats that hold a narrower type. Rounding it to float could land on a tie of that type, and then
/// round the wrong way. So the sum keeps 14 bits, the last of them set if any were lost: a tie then is a true one.
template <Single V>
TILEPROBE_INLINE V mul_add_to_odd(V a, V b, V c) {
  const auto formula = []<typename D>(D x, D y, D z) {
    constexpr std::uint64_t kLastKept = std::uint64_t{1} << 39;
    const D product = x * y;
    const D sum = product + z;
    const D z_part = sum - product;
    const D error = (product - (sum - z_part)) + (z - z_part);
    const BitsOf<D> inward = error * sum < 0 ? bits_of(sum) - 1 : bits_of(sum);
    const BitsOf<D> kept = inward & -kLastKept;
    return reinterpret<D>(magnitude(error) > 0 || kept != inward ? kept | kLastKept : kept);
  };
  return in_double(formula, a, b, c);
}

}  // namespace TILEPROBE_LEVEL
}  // namespace tileprobe::simd
