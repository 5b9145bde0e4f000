#include <algorithm>

#include "ops/rare/functions.h"
#include "ops/rare/series.h"

namespace tileprobe::rare {
namespace {

constexpr Pair kLog2E{simd::series::kLog2E, 0x1.777d0ffda0d24p-56};
constexpr Pair kLog10E{0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57};
constexpr Pair kTwoThirds{0x1.5555555555555p-1, 0x1.5555555555555p-55};

/// Beyond this, either way, a power of 2 or of e is 0 or infinite.
constexpr double kFarExponent = 1100;

bool has_finite_log(double x) { return x > 0 && x < kInfinity; }

double scaled_log(double x, Pair scale) { return has_finite_log(x) ? (log_of(x) * scale).high : simd::logarithm(x); }

double power_of_size(double size, double y) {
  if (size == 1) return 1;
  const Pair log = has_finite_log(size) ? log_of(size) : Pair{simd::logarithm(size)};
  const double rough = log.high * y;
  return exp_of(std::abs(rough) < kFarExponent ? log * Pair{y} : Pair{rough});
}

}  // namespace

double exp_of(Pair x) {
  const double power = simd::exponential(x.high);
  return power < kInfinity ? power + power * x.low : power;
}

Pair log_of(double x) {
  const bool subnormal = x < 0x1p-1022;
  const auto [k, m] = simd::series::split(subnormal ? x * 0x1p54 : x);
  const Pair s = Pair{m - 1} / exact_sum(m, 1);
  const Pair square = s * s;
  const double tail = square.high * power_series<simd::series::log_term, 2, 13>(square.high);
  return kLn2 * Pair{subnormal ? k - 54 : k} + s * (Pair{2} + square * (kTwoThirds + Pair{tail}));
}

double exp2(double x) {
  if (std::isnan(x)) return x;
  const double within = std::clamp(x, -kFarExponent, kFarExponent);
  const double whole = std::round(within);
  return std::ldexp(exp_of(kLn2 * Pair{within - whole}), static_cast<int>(whole));
}

double expm1(double x) {
  if (x == 0) return x;
  return std::abs(x) < 1 ? x + x * x * power_series<exp_term, 2, 20>(x) : exp_of({x}) - 1;
}

double log2(double x) { return scaled_log(x, kLog2E); }

double log10(double x) { return scaled_log(x, kLog10E); }

double log1p(double x) {
  if (x == 0) return x;
  const Pair sum = exact_sum(1, x);
  return has_finite_log(sum.high) ? (log_of(sum.high) + Pair{sum.low / sum.high}).high : simd::logarithm(sum.high);
}

double cbrt(double x) {
  return has_finite_log(std::abs(x)) ? std::copysign(exp_of(log_of(std::abs(x)) / Pair{3}), x) : x;
}

double pow(double x, double y) {
  if (y == 0 || x == 1) return 1;
  if (std::isnan(x) || std::isnan(y)) return kNan;
  const bool whole = std::trunc(y) == y;
  if (x < 0 && x > -kInfinity && !whole) return kNan;
  const double size = power_of_size(std::abs(x), y);
  return whole && std::trunc(y / 2) != y / 2 ? std::copysign(size, x) : size;
}

double hypot(double x, double y) {
  if (std::isinf(x) || std::isinf(y)) return kInfinity;
  if (std::isnan(x) || std::isnan(y)) return kNan;
  const double larger = std::max(std::abs(x), std::abs(y));
  const double scale = larger > 0x1p500 ? 0x1p-600 : larger < 0x1p-400 ? 0x1p700 : 1;  // Keeps the squares in range.
  const double a = x * scale, b = y * scale;
  return std::sqrt(std::fma(a, a, b * b)) / scale;
}

}  // namespace tileprobe::rare
