// What a rewritten source calls where it puts an integer into 8 or 16 bits.
#pragma once

#include <stdint.h>

#include "export.h"

/// `what` names the variable, or is empty for a cast.
TILEPROBE_API void tileprobe_wrapped(int64_t value, int64_t held, int bits, const char* what);

namespace tileprobe::glue {

template <typename T>
inline constexpr int kIntegerBits = 0;
template <typename T>
inline constexpr int kIntegerBits<T&> = kIntegerBits<T>;
template <typename T>
inline constexpr int kIntegerBits<const T> = kIntegerBits<T>;
#define TILEPROBE_INTEGER(T)                            \
  template <>                                           \
  inline constexpr int kIntegerBits<T> = 8 * sizeof(T); \
  template <>                                           \
  inline constexpr int kIntegerBits<unsigned T> = 8 * sizeof(T);
TILEPROBE_INTEGER(char)
TILEPROBE_INTEGER(short)
TILEPROBE_INTEGER(int)
TILEPROBE_INTEGER(long)
TILEPROBE_INTEGER(long long)
#undef TILEPROBE_INTEGER
template <>
inline constexpr int kIntegerBits<signed char> = 8;

template <typename T>
struct Bare {
  using Type = T;
};
template <typename T>
struct Bare<T&> : Bare<T> {};

/// Gives the value back as it is. A small negative number in an unsigned type is a mask, and loses nothing.
template <typename Target, typename T>
constexpr T watched(const char* what, T value) {
  constexpr int kBits = kIntegerBits<Target>;
  if constexpr (kBits > 0 && kBits < 32 && kIntegerBits<T> >= kBits) {
    const int64_t held = static_cast<typename Bare<Target>::Type>(value);
    const auto whole = static_cast<int64_t>(value);
    if (!__builtin_is_constant_evaluated() && held != whole && (whole > 0 || whole < -(1 << (kBits - 1))))
      tileprobe_wrapped(whole, held, kBits, what);
  }
  return value;
}

}  // namespace tileprobe::glue
