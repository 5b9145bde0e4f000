// Operators on whole tensors: `dst = a + b` is the count form over all of `dst`.
#pragma once

#include "tileprobe/lanes.h"

namespace tileprobe {

/// The right side of such an assignment.
struct TensorOperation {
  const char* call;
  abi::Local left;
  abi::Local right;
  int64_t option = 0;

  void tileprobe_assign(const abi::Local& target, int64_t count) const {
    vector_call(call, counted(count), {{target}, {left}, {right}}, option);
  }
};

}  // namespace tileprobe

namespace AscendC {

#define TILEPROBE_OPERATOR(sign, call, option)                                                 \
  template <typename T>                                                                        \
  tileprobe::TensorOperation operator sign(const LocalTensor<T>& a, const LocalTensor<T>& b) { \
    return {call, a.place, b.place, static_cast<int64_t>(option)};                             \
  }
TILEPROBE_OPERATOR(+, "Add", 0)
TILEPROBE_OPERATOR(-, "Sub", 0)
TILEPROBE_OPERATOR(*, "Mul", 0)
TILEPROBE_OPERATOR(/, "Div", 0)
TILEPROBE_OPERATOR(&, "And", 0)
TILEPROBE_OPERATOR(|, "Or", 0)
TILEPROBE_OPERATOR(<, "Compare", CMPMODE::LT)
TILEPROBE_OPERATOR(>, "Compare", CMPMODE::GT)
TILEPROBE_OPERATOR(<=, "Compare", CMPMODE::LE)
TILEPROBE_OPERATOR(>=, "Compare", CMPMODE::GE)
TILEPROBE_OPERATOR(==, "Compare", CMPMODE::EQ)
TILEPROBE_OPERATOR(!=, "Compare", CMPMODE::NE)
#undef TILEPROBE_OPERATOR

}  // namespace AscendC
