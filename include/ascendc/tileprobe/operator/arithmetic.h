// The rounding helpers of the vendor's operator libraries, for host code and kernels.
#pragma once

#include <stdint.h>

namespace Ops::Base {

// A divisor of 0 leaves a quotient alone, and makes an aligned size 0.
template <typename T>
constexpr T FloorDiv(T number, T divisor) {
  return divisor == 0 ? number : number / divisor;
}

template <typename T>
constexpr T CeilDiv(T number, T divisor) {
  const bool rounds_up = divisor != 0 && number % divisor != 0 && (number < 0) == (divisor < 0);
  return FloorDiv(number, divisor) + (rounds_up ? 1 : 0);
}

template <typename T>
constexpr T FloorAlign(T number, T unit) {
  return FloorDiv(number, unit) * unit;
}

template <typename T>
constexpr T CeilAlign(T number, T unit) {
  return CeilDiv(number, unit) * unit;
}

// Host code passes its context.
template <typename... Context>
constexpr uint32_t GetUbBlockSize(const Context*...) {
  return 32;
}

template <typename... Context>
constexpr uint32_t GetVRegSize(const Context*...) {
  return 256;
}

}  // namespace Ops::Base
