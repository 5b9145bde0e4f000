#include "ascendc/library/gamma.h"

#include <cmath>
#include <numbers>

namespace tileprobe::library {
namespace {

using std::numbers::pi;

// The recurrence takes an argument this far up, where the asymptotic series converge fast.
constexpr int kShift = 7;

/// The coefficients begin with the highest.
Array polynomial(const Array& x, std::initializer_list<double> coefficients) {
  Array sum = x.constant(*coefficients.begin());
  for (const double coefficient : std::span(coefficients).subspan(1)) sum = sum * x + coefficient;
  return sum;
}

/// Below a half, the reflection formulas take over.
Array by_side(const Array& x, const Array& below, const Array& above) {
  return where(x, Relation::lt, x.constant(0.5), below, above);
}

/// Exactly zero at the poles.
Array angle_of(const Array& x) { return (x - x.whole(Round::nearest_even)) * pi; }

}  // namespace

Array log_gamma(const Array& operand) {
  const Array x = operand.to(DType::f64);
  const Array z = by_side(x, 1 - x, x);
  Array product = z;
  for (int step = 1; step < kShift; ++step) product = product * (z + step);
  const Array w = z + kShift;
  const Array series = polynomial(1 / (w * w), {1.0 / 1188, -1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12}) / w;
  constexpr double kHalfLogOfTwoPi = 0.9189385332046728;
  const Array direct = (w - 0.5) * map(Op::log, w) - w + kHalfLogOfTwoPi + series - map(Op::log, product);
  const Array reflected = map(Op::log, pi / map(Op::abs, map(Op::sin, angle_of(x)))) - direct;
  const Array zero = x.constant(0);
  const Array finite = where((x - 1) * (x - 2), Relation::eq, zero, zero, by_side(x, reflected, direct));
  const Array size = map(Op::abs, x);
  return where(size, Relation::eq, x.constant(INFINITY), size, finite);
}

Array digamma(const Array& operand) {
  const Array x = operand.to(DType::f64);
  const Array z = by_side(x, 1 - x, x);
  const Array w = z + kShift;
  Array direct =
      map(Op::log, w) - 0.5 / w - polynomial(1 / (w * w), {1.0 / 132, -1.0 / 240, 1.0 / 252, -1.0 / 120, 1.0 / 12, 0});
  for (int step = 0; step < kShift; ++step) direct = direct - 1 / (z + step);
  const Array angle = angle_of(x);
  const Array zero = x.constant(0);
  // The poles have no sign, but for that of a zero.
  const Array pole = where(x, Relation::eq, zero, -1 / x, x.constant(NAN));
  return by_side(x, where(angle, Relation::eq, zero, pole, direct - pi / map(Op::tan, angle)), direct);
}

}  // namespace tileprobe::library
