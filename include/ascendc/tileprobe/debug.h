// printf, DumpTensor and assertions.
#pragma once

#include "tileprobe/tensors.h"

// As <stdio.h> declares it, which a kernel need not include.
extern "C" int printf(const char* __restrict format, ...);

namespace tileprobe {

template <typename T>
inline constexpr bool kIsNarrowFloat = std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>;

template <typename T>
abi::PrintArgument print_argument(T value) {
  using Kind = abi::PrintArgument::Kind;
  if constexpr (std::is_floating_point_v<T> || kIsNarrowFloat<T>) {
    return {Kind::real, sizeof(T), 0, static_cast<double>(value)};
  } else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
    return {Kind::pointer, sizeof(T), reinterpret_cast<uint64_t>(value)};
  } else {
    return {Kind::integer, sizeof(T), static_cast<uint64_t>(value)};
  }
}

template <typename... Arguments>
void print(const char* format, Arguments... arguments) {
  const abi::PrintArgument packed[] = {print_argument(arguments)..., {}};
  abi::tileprobe_print(format, packed, sizeof...(Arguments));
}

inline void print() {}

}  // namespace tileprobe

/// A device's printf takes the 16-bit floats as they are, and C's does not.
template <typename First, typename... Rest,
          typename = std::enable_if_t<(tileprobe::kIsNarrowFloat<First> || ... || tileprobe::kIsNarrowFloat<Rest>)>>
int printf(const char* format, First first, Rest... rest) {
  tileprobe::print(format, first, rest...);
  return 0;
}

namespace AscendC {

/// Less specialised than the one above, so that `using namespace AscendC` makes no call ambiguous.
template <typename... Arguments>
int printf(const char* format, Arguments... arguments) {
  tileprobe::print(format, arguments...);
  return 0;
}

template <typename... Arguments>
void PRINTF(const char* format, Arguments... arguments) {
  tileprobe::print(format, arguments...);
}

template <typename T>
void DumpTensor(const LocalTensor<T>& tensor, uint32_t desc, uint32_t count, const ShapeInfo& shape = {}) {
  tileprobe::abi::tileprobe_dump(&tensor.place, nullptr, desc, count, shape.shape, shape.shapeDim);
}

template <typename T>
void DumpTensor(const GlobalTensor<T>& tensor, uint32_t desc, uint32_t count, const ShapeInfo& shape = {}) {
  tileprobe::abi::tileprobe_dump(nullptr, &tensor.place, desc, count, shape.shape, shape.shapeDim);
}

template <typename Tensor>
void DumpAccChkPoint(const Tensor& tensor, uint32_t desc, uint32_t offset, uint32_t count) {
  DumpTensor(tensor[offset], desc, count);
}

inline void Trap() { tileprobe::abi::tileprobe_trap("Trap", nullptr); }

}  // namespace AscendC

#define TILEPROBE_ASSERT(call, condition, ...) \
  ((condition) ? void() : (::tileprobe::print(__VA_ARGS__), ::tileprobe::abi::tileprobe_trap(call, #condition)))
#define ASSERT(...) TILEPROBE_ASSERT("ASSERT", (__VA_ARGS__))
#define ASCENDC_ASSERT(condition, ...) TILEPROBE_ASSERT("ASCENDC_ASSERT", condition)
#define ascendc_assert(condition, ...) TILEPROBE_ASSERT("ascendc_assert", condition, __VA_ARGS__)
#ifndef NDEBUG
#undef assert
#define assert(condition, ...) TILEPROBE_ASSERT("assert", condition, __VA_ARGS__)
#endif
