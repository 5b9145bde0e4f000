#include "ops/rare/functions.h"
#include "ops/rare/series.h"

namespace tileprobe::rare {
namespace {

constexpr double kTwoOverRootPi = 0x1.20dd750429b6dp0;
constexpr double kPi = 2 * kHalfPi.high;

constexpr double erf_term(int n) { return exp_term(n) / (2 * n + 1); }

/// For |x| <= 1.
double erf_near_zero(double x) {
  const double u = -x * x;
  return x * (kTwoOverRootPi + kTwoOverRootPi * u * power_series<erf_term, 1, 19>(u));
}

/// For x >= 1/2: the trapezoidal rule, in steps of 1/2, on erfc(x) = x / pi * integral of e^(-x^2 - t^2) / (x^2 + t^2).
/// With the pole's share taken out (Chiarella and Reichel), the rule is good to e^(-4 pi^2).
double erfc_of_tail(double x) {
  constexpr double kUnderflows = 28;
  static const auto weights = [] {
    std::array<double, 14> bell{0.5};
    for (std::size_t n = 1; n < bell.size(); ++n) bell[n] = exp_of({static_cast<double>(n * n) / -4});
    return bell;
  }();
  if (x > kUnderflows) return 0;
  const Pair square = Pair{x} * Pair{x};
  Pair sum;
  for (std::size_t n = 0; n < weights.size(); ++n) {
    sum = sum + Pair{weights[n] / (square.high + static_cast<double>(n * n) / 4)};
  }
  const double pole = x < 2 * kPi ? 2 / expm1(4 * kPi * x) : 0;
  return (sum * Pair{x} / (kHalfPi + kHalfPi)).high * exp_of(-square) - pole;
}

}  // namespace

double erf(double x) { return std::abs(x) <= 1 ? erf_near_zero(x) : std::copysign(1 - erfc_of_tail(std::abs(x)), x); }

double erfc(double x) { return x < 0.5 ? 1 - erf(x) : erfc_of_tail(x); }

}  // namespace tileprobe::rare
