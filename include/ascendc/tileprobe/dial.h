// What a source calls for each of its integers while an experiment reads them, or changes one.
#pragma once

#include "narrow.h"

/// Gives the value that the code is to go on with. `bits` is negative for a signed type.
TILEPROBE_API int64_t tileprobe_dial(int number, int64_t value, int bits);

namespace tileprobe::glue {

template <typename T>
struct Plain {
  using Type = T;
};
template <typename T>
struct Plain<T&> : Plain<T> {};
template <typename T>
struct Plain<const T> : Plain<T> {};

/// A changed value stands in for a variable, which must keep its own.
template <typename T>
T& stand_in(T value) {
  static T recent[16];
  static unsigned next = 0;
  return recent[next++ % 16] = value;
}

/// Hands on anything but an integer as it is, and a variable as that variable.
template <typename T>
constexpr T dial([[maybe_unused]] int number, T&& value) {
  using Type = typename Plain<T>::Type;
  constexpr int kBits = __is_same(Type, bool) ? 1 : kIntegerBits<Type>;
  if constexpr (kBits > 0) {
    if (!__builtin_is_constant_evaluated()) {
      const auto own = static_cast<int64_t>(value);
      const int64_t turned = tileprobe_dial(number, own, Type(-1) < Type(0) ? -kBits : kBits);
      if (turned != own) return stand_in(static_cast<Type>(turned));
    }
  }
  return static_cast<T&&>(value);
}

}  // namespace tileprobe::glue
