#include "ops/rare/functions.h"
#include "ops/rare/series.h"

namespace tileprobe::rare {
namespace {

/// From here on, e^-x is lost beside e^x.
constexpr double kOneSided = 22;

/// From here on, 1 is lost beside x^2.
constexpr double kDwarfsOne = 0x1p28;

/// Finite even where e^x is not.
double half_exp(double x) { return x < kInfinity ? exp_of(Pair{x} - kLn2) : x; }

double log_of_twice(double x) { return x < kInfinity ? (log_of(x) + kLn2).high : x; }

}  // namespace

double sinh(double x) {
  const double size = std::abs(x);
  if (size > kOneSided) return std::copysign(half_exp(size), x);
  const double t = expm1(size);
  return std::copysign((t + t / (t + 1)) / 2, x);
}

double cosh(double x) {
  const double size = std::abs(x);
  if (size > kOneSided) return half_exp(size);
  const double power = exp_of({size});
  return (power + 1 / power) / 2;
}

double tanh(double x) {
  if (std::abs(x) > kOneSided) return std::copysign(1, x);
  const double t = expm1(2 * std::abs(x));
  return std::copysign(t / (t + 2), x);
}

double asinh(double x) {
  const double size = std::abs(x);
  return std::copysign(size > kDwarfsOne ? log_of_twice(size) : log1p(size + x * x / (1 + std::sqrt(1 + x * x))), x);
}

double acosh(double x) {
  if (x < 1) return kNan;
  const double t = x - 1;
  return x > kDwarfsOne ? log_of_twice(x) : log1p(t + std::sqrt(2 * t + t * t));
}

double atanh(double x) {
  const double size = std::abs(x);
  return size > 1 ? kNan : std::copysign(log1p(2 * size / (1 - size)) / 2, x);
}

}  // namespace tileprobe::rare
