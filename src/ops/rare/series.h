#pragma once

// What the rare functions are built from.

#include <array>

#include "ops/elementary.h"
#include "ops/rare/pair.h"

namespace tileprobe::rare {

using simd::series::exp_term;
using simd::series::kInfinity;

inline constexpr double kNan = __builtin_nan("");
inline constexpr Pair kLn2{simd::series::kLn2, simd::series::kLn2Rest};
inline constexpr Pair kHalfPi{0x1.921fb54442d18p0, 0x1.1a62633145c07p-54};

/// The sum of kCoefficient(n) * x^(n - kFirst), for n from kFirst to kLast. Unlike `polynomial` it does not fuse, which
/// here would take a call for each term.
template <double (*kCoefficient)(int), int kFirst, int kLast>
double power_series(double x) {
  static constexpr auto kHighestFirst = [] {
    std::array<double, kLast - kFirst + 1> terms{};
    for (int n = kFirst; n <= kLast; ++n) terms[kLast - n] = kCoefficient(n);
    return terms;
  }();
  double sum = 0;
  for (const double term : kHighestFirst) sum = sum * x + term;
  return sum;
}

double exp_of(Pair x);

/// Good to about 65 bits. `x` must be positive and finite.
Pair log_of(double x);

}  // namespace tileprobe::rare
