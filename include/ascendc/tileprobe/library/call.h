// How a high-level call reaches the simulator.
#pragma once

#include "tileprobe/library_abi.h"
#include "tileprobe/tensors.h"

namespace tileprobe {

template <typename T>
using Ub = const AscendC::LocalTensor<T>&;

template <typename T>
abi::Argument scalar_argument(T value) {
  return {kTypeOf<T>, bits_of_value(value)};
}

template <int kArguments, int kNumbers>
uint64_t library_call(const char* call, const abi::Argument& scratch, const abi::Argument (&arguments)[kArguments],
                      const int64_t (&numbers)[kNumbers]) {
  return abi::tileprobe_library(call, scratch, arguments, kArguments, numbers, kNumbers);
}

}  // namespace tileprobe

#define TILEPROBE_LIST(...) __VA_ARGS__

// Both forms of a function: with a scratch tensor between the parameters `Before` and `After`, and without one. The
// first three lists are in parentheses. The rest are the arguments and the numbers, each in braces.
#define TILEPROBE_WITH_SCRATCH(Name, Template, Before, After, ...)                         \
  template <TILEPROBE_LIST Template>                                                       \
  void Name(TILEPROBE_LIST Before, tileprobe::Ub<uint8_t> scratch, TILEPROBE_LIST After) { \
    tileprobe::library_call(#Name, scratch, __VA_ARGS__);                                  \
  }                                                                                        \
  template <TILEPROBE_LIST Template>                                                       \
  void Name(TILEPROBE_LIST Before, TILEPROBE_LIST After) {                                 \
    tileprobe::library_call(#Name, {}, __VA_ARGS__);                                       \
  }
