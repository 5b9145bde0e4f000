#include <bit>
#include <cstdint>

#include "ops/rare/functions.h"
#include "ops/rare/series.h"

namespace tileprobe::rare {
namespace {

__extension__ using Bits128 = unsigned __int128;

/// 2 / pi in base 2^64, from its whole part on.
constexpr std::uint64_t kTwoOverPi[] = {
    0x0000000000000000, 0xA2F9836E4E441529, 0xFC2757D1F534DDC0, 0xDB6295993C439041, 0xFE5163ABDEBBC561,
    0xB7246E3A424DD2E0, 0x06492EEA09D1921C, 0xFE1DEB1CB129A73E, 0xE88235F52EBB4484, 0xE99C7026B45F7E41,
    0x3991D639835339F4, 0x9C845F8BBDF9283B, 0x1FF897FFDE05980F, 0xEF2F118B5A0A6D1F, 0x6D367ECF27CB09B7,
    0x4F463F669E5FEA2D, 0x7527BAC7EBE5F17B, 0x3D0739F78A5292EA, 0x6BFB5FB11F8D5D08, 0x56033046FC7B6BAB,
};

/// The 64 bits of that table from bit `first` on.
Bits128 two_over_pi_from(int first) {
  const Bits128 both = Bits128{kTwoOverPi[first / 64]} << 64 | kTwoOverPi[first / 64 + 1];
  return both << (first % 64) >> 64;
}

/// The angle quarters * pi / 2 + rest, up to whole turns, where |rest| <= pi / 4.
struct Angle {
  unsigned quarters;
  Pair rest;
};

/// Payne and Hanek's reduction of a finite x >= 0. The bits of 2 / pi that would add only whole turns are skipped.
Angle reduced_angle(double x) {
  if (x < kHalfPi.high / 2) return {0, {x}};
  constexpr std::uint64_t kLeadingBit = std::uint64_t{1} << simd::series::kFractionBits;
  const auto code = std::bit_cast<std::uint64_t>(x);
  const std::uint64_t significand = code % kLeadingBit + kLeadingBit;
  const int exponent = static_cast<int>(code / kLeadingBit) - simd::series::kBias - simd::series::kFractionBits;
  const auto product = [&](int word) { return significand * two_over_pi_from(exponent + 62 + 64 * word); };
  const Bits128 quarters = (product(0) << 64) + product(1) + (product(2) >> 64);  // 126 of its bits are the fraction.
  const auto rest = static_cast<Wide>(quarters << 2);
  const auto piece = [&](int lowest, std::int64_t mask) {
    return static_cast<double>(static_cast<std::int64_t>(rest >> lowest) & mask);
  };
  const Pair fraction = exact_sum(piece(80, -1) * 0x1p-48, piece(32, 0xFFFF'FFFF'FFFF) * 0x1p-96) +
                        Pair{piece(0, 0xFFFF'FFFF) * 0x1p-128};
  return {static_cast<unsigned>((quarters + (Bits128{1} << 125)) >> 126), fraction * kHalfPi};
}

constexpr double sin_term(int n) { return exp_term(2 * n + 1); }
constexpr double cos_term(int n) { return exp_term(2 * n); }
constexpr double atan_term(int n) { return 1.0 / (2 * n + 1); }

double sine_of(Angle angle) {
  const auto [r, low] = angle.rest;
  const double u = -r * r;
  const double value = angle.quarters % 2 == 0 ? r + (r * u * power_series<sin_term, 1, 9>(u) + low * (1 + u / 2))
                                               : 1 + (u / 2 + (u * u * power_series<cos_term, 2, 9>(u) - low * r));
  return angle.quarters % 4 < 2 ? value : -value;
}

double cosine_of(Angle angle) { return sine_of({angle.quarters + 1, angle.rest}); }

/// An odd function's value at x, from its value at |x|.
double mirrored(double x, double value) { return std::signbit(x) ? -value : value; }

/// For 0 <= t <= 1.
Pair small_atan(double t) {
  const bool far = t > 0.5;
  const double near = far ? (t - 1) / (t + 1) : t;
  const double u = -near * near;
  const Pair angle = exact_sum(near, near * u * power_series<atan_term, 1, 27>(u));
  return far ? Pair{kHalfPi.high / 2, kHalfPi.low / 2} + angle : angle;
}

double other_leg(double x) { return std::sqrt(std::fma(-x, x, 1)); }

}  // namespace

double sin(double x) { return std::isfinite(x) ? mirrored(x, sine_of(reduced_angle(std::abs(x)))) : kNan; }

double cos(double x) { return std::isfinite(x) ? cosine_of(reduced_angle(std::abs(x))) : kNan; }

double tan(double x) {
  if (!std::isfinite(x)) return kNan;
  const Angle angle = reduced_angle(std::abs(x));
  return mirrored(x, sine_of(angle) / cosine_of(angle));
}

double atan2(double y, double x) {
  if (std::isnan(x) || std::isnan(y)) return kNan;
  const double rise = std::abs(y), run = std::abs(x);
  const double slope = rise == 0 ? 0 : rise == run ? 1 : rise < run ? rise / run : run / rise;
  const Pair acute = rise > run ? kHalfPi - small_atan(slope) : small_atan(slope);
  return std::copysign((std::signbit(x) ? kHalfPi + kHalfPi - acute : acute).high, y);
}

double atan(double x) { return atan2(x, 1); }

double asin(double x) { return atan2(x, other_leg(x)); }

double acos(double x) { return atan2(other_leg(x), x); }

}  // namespace tileprobe::rare
