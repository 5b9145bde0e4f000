#include <cmath>
#include <cstdint>
#include <numeric>

#include "ops/rare/functions.h"

namespace tileprobe::rare {
namespace {

std::uint64_t size_of(Wide x) { return static_cast<std::uint64_t>(x < 0 ? -x : x); }

}  // namespace

double fmod(double a, double b) { return std::fmod(a, b); }  // Always exact.

double remainder(double a, double b) {
  const double rest = std::fmod(a, b);
  return rest == 0 ? std::copysign(0, b) : (rest < 0) == (b < 0) ? rest : rest + b;
}

double floor_div(double a, double b) { return std::floor(a / b); }

double ceil_div(double a, double b) { return std::ceil(a / b); }

Wide whole_fmod(Wide a, Wide b) { return b == 0 ? 0 : a % b; }

Wide whole_remainder(Wide a, Wide b) { return b == 0 ? 0 : (a % b + b) % b; }

Wide whole_floor_div(Wide a, Wide b) { return b == 0 ? 0 : (a - whole_remainder(a, b)) / b; }

Wide whole_ceil_div(Wide a, Wide b) { return -whole_floor_div(-a, b); }

Wide whole_pow(Wide base, Wide exponent) {
  if (exponent < 0 && size_of(base) != 1) return 0;
  std::uint64_t low_bits = 1, square = size_of(base);
  bool huge = false;  // Wrapping needs only the low bits, and saturating only this.
  for (std::uint64_t left = size_of(exponent); left != 0; left /= 2) {
    if (left % 2 == 1) huge |= __builtin_mul_overflow(low_bits, square, &low_bits);
    if (left > 1) huge |= __builtin_mul_overflow(square, square, &square);
  }
  const Wide size = (huge ? Wide{1} << 64 : 0) + low_bits;
  return base < 0 && exponent % 2 != 0 ? -size : size;
}

Wide gcd(Wide a, Wide b) { return std::gcd(size_of(a), size_of(b)); }

}  // namespace tileprobe::rare
