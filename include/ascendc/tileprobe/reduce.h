// Reductions, under their old names and those of version 9.1.
#pragma once

#include "tileprobe/lanes.h"

namespace tileprobe {

/// Strides as the calls give them: the destination's counts results, and the source's count blocks.
inline void reduce_in_groups(const char* call, const abi::Selection& selection, const abi::Local& dst,
                             const abi::Local& src, int64_t dst_stride, int64_t block_stride, int64_t repeat_stride,
                             abi::ReduceOrder order = abi::ReduceOrder::ORDER_ONLY_VALUE) {
  vector_call(call, selection, {{dst, 1, dst_stride}, {src, block_stride, repeat_stride}}, static_cast<int64_t>(order));
}

}  // namespace tileprobe

#define TILEPROBE_STRIDES int64_t dst_stride, int64_t block_stride, int64_t repeat_stride
#define TILEPROBE_IN_GROUPS(call, ...)                                                                                \
  tileprobe::reduce_in_groups(call, mask.repeated(repeats, kSetMask), dst.place, src.place, dst_stride, block_stride, \
                              __VA_ARGS__)

#define TILEPROBE_BLOCK_REDUCE(Name)                                                                         \
  template <typename T, bool kSetMask = true>                                                                \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats, tileprobe::LaneMask mask, \
            TILEPROBE_STRIDES) {                                                                             \
    TILEPROBE_IN_GROUPS(#Name, repeat_stride);                                                               \
  }

#define TILEPROBE_REDUCE(Kind)                                                                                       \
  template <typename T, bool kSetMask = true>                                                                        \
  void Reduce##Kind(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, int64_t count, \
                    bool with_index = false) {                                                                       \
    tileprobe::vector_call("Reduce" #Kind, tileprobe::counted(count), {{dst.place}, {src.place}, {work.place}},      \
                           with_index);                                                                              \
  }                                                                                                                  \
  template <typename T>                                                                                              \
  void Reduce##Kind(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,                \
                    tileprobe::LaneMask mask, int64_t repeats, int64_t repeat_stride, bool with_index = false) {     \
    tileprobe::vector_call("Reduce" #Kind, mask.repeated(repeats),                                                   \
                           {{dst.place}, {src.place, 1, repeat_stride}, {work.place}}, with_index);                  \
  }                                                                                                                  \
  template <typename T, bool kSetMask = true>                                                                        \
  void WholeReduce##Kind(const LocalTensor<T>& dst, const LocalTensor<T>& src, tileprobe::LaneMask mask,             \
                         int64_t repeats, TILEPROBE_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {   \
    TILEPROBE_IN_GROUPS("WholeReduce" #Kind, repeat_stride, order);                                                  \
  }                                                                                                                  \
  TILEPROBE_BLOCK_REDUCE(BlockReduce##Kind)

namespace AscendC {

enum class ReduceType : uint8_t { SUM, MAX, MIN };

// clang-format off
TILEPROBE_REDUCE(Sum)
TILEPROBE_REDUCE(Max)
TILEPROBE_REDUCE(Min)
TILEPROBE_BLOCK_REDUCE(PairReduceSum)
// clang-format on

template <typename T, bool kSetMask = true>
void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats, tileprobe::LaneMask mask,
                     int64_t /*unused*/, int64_t block_stride, int64_t dst_stride, int64_t repeat_stride) {
  TILEPROBE_IN_GROUPS("WholeReduceSum", repeat_stride);
}

template <ReduceType kType, typename T, typename U, bool kSetMask = true>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, tileprobe::LaneMask mask, int64_t repeats,
                  TILEPROBE_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
  constexpr const char* kCalls[] = {"ReduceRepeat<SUM>", "ReduceRepeat<MAX>", "ReduceRepeat<MIN>"};
  TILEPROBE_IN_GROUPS(kCalls[static_cast<int>(kType)], repeat_stride, order);
}

template <ReduceType kType, typename T, typename U, bool kSetMask = true>
void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, tileprobe::LaneMask mask, int64_t repeats,
                     TILEPROBE_STRIDES) {
  constexpr const char* kCalls[] = {"ReduceDataBlock<SUM>", "ReduceDataBlock<MAX>", "ReduceDataBlock<MIN>"};
  TILEPROBE_IN_GROUPS(kCalls[static_cast<int>(kType)], repeat_stride);
}

template <ReduceType kType, typename T, typename U, bool kSetMask = true>
void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, tileprobe::LaneMask mask, int64_t repeats,
                    TILEPROBE_STRIDES) {
  static_assert(kType == ReduceType::SUM, "ReducePairElem only sums");
  TILEPROBE_IN_GROUPS("ReducePairElem", repeat_stride);
}

/// The result of the last ReduceSum.
template <typename T>
T GetAccVal() {
  return tileprobe::value_of_bits<T>(
      tileprobe::abi::tileprobe_get_register(tileprobe::abi::Register::reduction_result));
}

template <typename T>
T GetReduceRepeatSumSpr() {
  return GetAccVal<T>();
}

/// The winner over all repeats of the last maximum or minimum. `index` holds the bits of an integer.
template <typename T>
void GetReduceRepeatMaxMinSpr(T& value, T& index) {
  const uint64_t both = tileprobe::abi::tileprobe_get_register(tileprobe::abi::Register::extreme);
  value = tileprobe::value_of_bits<T>(both);
  index = tileprobe::value_of_bits<T>(both >> 32);
}

template <typename T>
void GetReduceMaxMinCount(T& value, T& index) {
  GetReduceRepeatMaxMinSpr(value, index);
}

}  // namespace AscendC

#undef TILEPROBE_REDUCE
#undef TILEPROBE_BLOCK_REDUCE
#undef TILEPROBE_IN_GROUPS
#undef TILEPROBE_STRIDES
