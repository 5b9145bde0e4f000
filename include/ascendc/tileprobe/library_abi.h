// What the high-level vector API and the simulator agree on.
#pragma once

#include "tileprobe/abi.h"

namespace tileprobe::abi {

/// A tensor, a scalar, or a gap where another form of the call has one.
struct Argument {
  enum class Kind : uint8_t { absent, tensor, scalar };

  Argument() = default;
  template <typename Tensor, typename = decltype(Tensor::bytes)>
  Argument(const Tensor& tensor) : kind(Kind::tensor), place(tensor.place), bytes(tensor.bytes) {}
  Argument(Type type, uint64_t bits) : kind(Kind::scalar), place{0, 0, type}, scalar(bits) {}

  Kind kind = Kind::absent;
  Local place;
  int64_t bytes = 0;
  uint64_t scalar = 0;
};

/// As a count: all of the first source.
constexpr int64_t kWholeTensor = INT64_MIN;

/// Destinations come first among the arguments. With no `scratch`, the call borrows what is left of UB.
TILEPROBE_API uint64_t tileprobe_library(const char* call, const Argument& scratch, const Argument* arguments,
                                         int argument_count, const int64_t* numbers, int number_count);
/// How many pairs the last MrgSort took from each of its four lists.
TILEPROBE_API void tileprobe_merged(uint16_t* taken);

}  // namespace tileprobe::abi
