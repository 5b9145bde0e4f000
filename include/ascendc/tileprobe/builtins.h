// The types, variables and functions that the Ascend C compiler predefines.
#pragma once

#include <type_traits>

#include "tileprobe/export.h"
#include "tileprobe/half.h"

using float16_t = half;
using float32_t = float;
#define __bf16 bfloat16_t

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_FIX, PIPE_ALL };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

TILEPROBE_API const int64_t block_idx __asm__("tileprobe_block_idx");
TILEPROBE_API const int64_t block_num __asm__("tileprobe_block_num");
TILEPROBE_API const int64_t tileprobe_sub_block_idx;
TILEPROBE_API const int64_t tileprobe_sub_block_num;

inline int64_t get_block_idx() { return block_idx; }
inline int64_t get_block_num() { return block_num; }
inline int64_t get_subblockid() { return tileprobe_sub_block_idx; }
inline int64_t get_subblockdim() { return tileprobe_sub_block_num; }

namespace tileprobe {
template <typename A, typename B>
using Wider = std::conditional_t<std::is_same_v<A, B>, A, decltype(A{} + B{})>;
}

// Templates, and general ones, so that the standard library's and the kernel's own win wherever both are visible.
template <typename A, typename B, typename... None>
constexpr auto min(A a, B b, None...) -> std::enable_if_t<sizeof...(None) == 0, tileprobe::Wider<A, B>> {
  return b < a ? tileprobe::Wider<A, B>(b) : tileprobe::Wider<A, B>(a);
}

template <typename A, typename B, typename... None>
constexpr auto max(A a, B b, None...) -> std::enable_if_t<sizeof...(None) == 0, tileprobe::Wider<A, B>> {
  return a < b ? tileprobe::Wider<A, B>(b) : tileprobe::Wider<A, B>(a);
}

template <typename T, typename = decltype(T{} < 0)>
constexpr T abs(T x) {
  return x < 0 ? -x : x;
}

template <typename = void>
inline float sqrt(float x) {
  return __builtin_sqrtf(x);
}
