#pragma once

// Elementary functions from operations that IEEE 754 defines exactly, so that they give the same bits on every CPU.
// But for `exp`, floats are computed in double precision with a shorter series. docs/numerics.md states the bounds.

#include "numeric/lanes.h"
#include "ops/rare/functions.h"

namespace tileprobe::simd {
inline namespace TILEPROBE_LEVEL {
namespace series {

inline constexpr double kInfinity = __builtin_inf();
inline constexpr double kLog2E = 0x1.71547652b82fep0;
inline constexpr double kLn2 = 0x1.62e42fefa39efp-1;
inline constexpr double kLn2Rest = 0x1.abc9e3b39803fp-56;
inline constexpr int kFractionBits = 52;
inline constexpr int kBias = 1023;

/// Adding this rounds a small number to a whole one, and leaves that in the low bits as a biased exponent.
inline constexpr double kShifter = 0x1.8p52 + kBias;

template <typename D>
TILEPROBE_INLINE D nearest_whole(D x) {
  return (x + kShifter) - kShifter;
}

template <typename D>
TILEPROBE_INLINE D power_of_two(D shifted_exponent) {
  return reinterpret<D>(bits_of(shifted_exponent) << kFractionBits);
}

/// The sum of kCoefficient(n) * x^(n - kFirst), for n from kFirst to kLast.
template <double (*kCoefficient)(int), int kFirst, int kLast, typename D>
TILEPROBE_INLINE D polynomial(D x) {
  constexpr auto kLowest = static_cast<Lane<D>>(kCoefficient(kFirst));
  if constexpr (kFirst == kLast) {
    return splat<D>(kLowest);
  } else {
    return fused(polynomial<kCoefficient, kFirst + 1, kLast>(x), x, splat<D>(kLowest));
  }
}

constexpr double exp_term(int n) {
  double factorial = 1;
  for (int i = 2; i <= n; ++i) factorial *= i;
  return 1 / factorial;
}

/// log((1 + s) / (1 - s)) is the sum of log_term(n) * s^(2n + 1).
constexpr double log_term(int n) { return 2.0 / (2 * n + 1); }

/// The floats that give exp(r) the least relative error for |r| <= ln(2) / 2.
constexpr double fitted_exp_term(int n) {
  constexpr double kTerms[] = {1, 1, 0x1.fffffcp-2, 0x1.555492p-3, 0x1.5558aep-5, 0x1.123992p-7, 0x1.6a50d2p-10};
  return kTerms[n];
}

/// erf(x) / x for |x| <= 4, in powers of x^2 - 8: the polynomial that meets it at 21 Chebyshev nodes.
constexpr double fitted_erf_term(int n) {
  constexpr double kTerms[] = {0x1.6a040781a499cp-2,   -0x1.69a0ccd73f872p-6,  0x1.0dabaf051a407p-9,
                               -0x1.b92e97780fe60p-13, 0x1.717efd071ad1bp-16,  -0x1.3215b3d79ca84p-19,
                               0x1.ea97d94410fc4p-23,  -0x1.76eb3afae916ap-26, 0x1.0ed618c4f8020p-29,
                               -0x1.701656f8b2ed4p-33, 0x1.d6212dadedaeap-37,  -0x1.1ac84937ba3d2p-40,
                               0x1.3e965dc66e8e1p-44,  -0x1.4bb343de2e5a7p-48, 0x1.4ec6e7bdca99cp-52,
                               -0x1.60bd5cd0fbaffp-56, 0x1.35799ef561d5dp-60,  -0x1.2fecf75962793p-65,
                               0x1.14a6affe30a5dp-69,  -0x1.33b971ec16712p-72, 0x1.affb49acb570ap-77};
  return kTerms[n];
}

/// exp(x) = 2^k * exp(r), where |r| <= ln(2) / 2. For -104 <= x <= 89.
template <Single V>
TILEPROBE_INLINE V single_exp(V x) {
  constexpr float kHigh = kLn2, kLow = kLn2 - kHigh;
  constexpr float kTwoBiases = 0x1.8p23F + 2 * 127;  // Like kShifter, for two exponents that add up to k.
  const V shifted = fused(x, splat<V>(static_cast<float>(kLog2E)), splat<V>(kTwoBiases));
  const V k = shifted - kTwoBiases;
  const V r = fused(k, splat<V>(-kLow), fused(k, splat<V>(-kHigh), x));
  const BitsOf<V> half = bits_of(shifted) >> 1;
  return polynomial<fitted_exp_term, 0, 6>(r) * reinterpret<V>(half << 23) *
         reinterpret<V>((bits_of(shifted) - half) << 23);
}

/// For 0 <= x <= 10, by way of e^(2x) - 1.
template <typename D>
TILEPROBE_INLINE D short_tanh(D x) {
  const D shifted = fused(x, splat<D>(2 * kLog2E), splat<D>(kShifter));
  const D r = fused(shifted - kShifter, splat<D>(-kLn2), x + x);
  const D scale = power_of_two(shifted);
  const D growth = fused(r * polynomial<exp_term, 1, 9>(r), scale, scale - 1);
  return growth / (growth + 2);
}

template <typename D>
TILEPROBE_INLINE D short_erf(D x) {
  return x * polynomial<fitted_erf_term, 0, 20>(x * x - 8);
}

/// As `single_exp`.
template <typename D>
TILEPROBE_INLINE D long_exp(D x) {
  const D k = nearest_whole(x * kLog2E);
  const D r = fused(k, splat<D>(-kLn2), x);
  const D head = 1 + r;
  const D curve = r * r * polynomial<exp_term, 2, 14>(r);
  const D lost = fused(k * -kLn2Rest, head + curve, (1 - head) + r);
  // 2^k comes in two factors, as it may itself be out of range.
  const D half = nearest_whole(k * 0.5);
  return (head + (curve + lost)) * power_of_two(half + kShifter) * power_of_two(k - half + kShifter);
}

/// x = 2^k * m, where m lies between the square roots of 1/2 and 2.
template <typename D>
struct Split {
  D k, m;
};

template <typename D>
TILEPROBE_INLINE Split<D> split(D normal) {
  const std::uint64_t one = bits_of(1.0);
  const BitsOf<D> biased = (bits_of(normal) + (one - bits_of(0x1.6a09e667f3bcdp-1))) >> kFractionBits;
  return {reinterpret<D>(biased + bits_of(kShifter - kBias)) - kShifter,
          reinterpret<D>(bits_of(normal) + one - (biased << kFractionBits))};
}

template <typename D>
TILEPROBE_INLINE D short_log(D x) {
  const auto [k, m] = split(x);
  const D s = (m - 1) / (m + 1);
  return fused(k, splat<D>(kLn2), s * polynomial<log_term, 0, 6>(s * s));
}

template <typename D>
TILEPROBE_INLINE D long_log(D x) {
  const auto subnormal = x < 0x1p-1022;
  const auto [scaled_k, m] = split<D>(subnormal ? x * 0x1p54 : x);
  const D k = subnormal ? scaled_k - 54 : scaled_k;
  const D above = m - 1;
  const D below = m + 1;
  const D s = above / below;
  const D s_rest = (fused(-s, below, above) - s * (above - (below - 2))) / below;
  const D whole = k * kLn2;
  const D whole_rest = fused(k, splat<D>(kLn2Rest), fused(k, splat<D>(kLn2), -whole));
  const D head = whole + 2 * s;
  const D lost = ((whole - head) + 2 * s) + whole_rest + 2 * s_rest * (1 + s * s);
  return head + fused(s * s * s, polynomial<log_term, 1, 11>(s * s), lost);
}

/// One step of Newton's method, on a residual that is computed exactly.
template <typename D>
TILEPROBE_INLINE D long_rsqrt(D x) {
  const D guess = 1 / square_root(x);
  const D root = x * guess;
  const D residual = fused(-root, guess, splat<D>(1)) - fused(x, guess, -root) * guess;
  return is_nan(residual) ? guess : fused(guess * 0.5, residual, guess);
}

}  // namespace series

// Beyond the clamps the result is 0 or infinity anyway.
template <Real V>
TILEPROBE_INLINE V exponential(V x) {
  if constexpr (Single<V>) {
    // Masks send many values far down, and some CPUs are slow to underflow.
    const auto vanishes = x < -104;
    const V power = series::single_exp(lesser(splat<V>(89), vanishes ? V{} : x));
    return vanishes ? V{} : power;
  } else {
    return series::long_exp(clamp(x, -746, 710));
  }
}

template <Real V>
TILEPROBE_INLINE V logarithm(V x) {
  V usual;
  if constexpr (Single<V>) {
    usual = in_double([](auto wide) { return series::short_log(wide); }, x);
  } else {
    usual = series::long_log(x);
  }
  const V infinity = splat<V>(series::kInfinity);
  return x > 0 ? (x < infinity ? usual : x) : x == 0 ? -infinity : splat<V>(__builtin_nan(""));
}

template <Real V>
TILEPROBE_INLINE V reciprocal_root(V x) {
  if constexpr (Single<V>) {
    return in_double([](auto wide) { return 1 / square_root(wide); }, x);
  } else {
    return series::long_rsqrt(x);
  }
}

template <typename D>
TILEPROBE_INLINE D lane_by_lane(double (*function)(double), D x) {
  if constexpr (IsVector<D>) {
    for (std::size_t i = 0; i < kLanes<D>; ++i) x[i] = function(x[i]);
    return x;
  } else {
    return function(x);
  }
}

// Beyond the clamps of these two, a float result is 1 or -1 anyway.
template <Real V>
TILEPROBE_INLINE V hyperbolic_tangent(V x) {
  if constexpr (Single<V>) {
    return with_sign_of(x, in_double([](auto wide) { return series::short_tanh(wide); }, clamp(magnitude(x), 0, 10)));
  } else {
    return lane_by_lane(rare::tanh, x);
  }
}

template <Real V>
TILEPROBE_INLINE V error_function(V x) {
  if constexpr (Single<V>) {
    return in_double([](auto wide) { return series::short_erf(wide); }, clamp(x, -4, 4));
  } else {
    return lane_by_lane(rare::erf, x);
  }
}

}  // namespace TILEPROBE_LEVEL
}  // namespace tileprobe::simd
