#pragma once

// Numbers of about 106 bits, for the steps in which a double would lose what the result needs.

#include <cmath>

namespace tileprobe::rare {

/// The number high + low, where `high` is the double nearest to it.
struct Pair {
  double high = 0;
  double low = 0;
};

inline Pair exact_sum(double a, double b) {
  const double sum = a + b;
  const double b_part = sum - a;
  return {sum, (a - (sum - b_part)) + (b - b_part)};
}

inline Pair operator-(Pair a) { return {-a.high, -a.low}; }

inline Pair operator+(Pair a, Pair b) {
  const Pair sum = exact_sum(a.high, b.high);
  return exact_sum(sum.high, sum.low + (a.low + b.low));
}

inline Pair operator-(Pair a, Pair b) { return a + -b; }

inline Pair operator*(Pair a, Pair b) {
  const double product = a.high * b.high;
  return exact_sum(product, std::fma(a.high, b.high, -product) + (a.high * b.low + a.low * b.high));
}

inline Pair operator/(Pair a, Pair b) {
  const double quotient = a.high / b.high;
  return exact_sum(quotient, (std::fma(-quotient, b.high, a.high) + (a.low - quotient * b.low)) / b.high);
}

}  // namespace tileprobe::rare
