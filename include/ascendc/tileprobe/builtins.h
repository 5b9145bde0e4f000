// The types, variables and functions that the Ascend C compiler predefines.
#pragma once

#include "tileprobe/export.h"
#include "tileprobe/half.h"

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_FIX, PIPE_ALL };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

TILEPROBE_API const int64_t block_idx __asm__("tileprobe_block_idx");
TILEPROBE_API const int64_t block_num __asm__("tileprobe_block_num");

// Templates, and general ones, so that the standard library's win wherever both are visible.
template <typename A, typename B>
constexpr auto min(A a, B b) -> decltype(a + b) {
  return b < a ? b : a;
}

template <typename A, typename B>
constexpr auto max(A a, B b) -> decltype(a + b) {
  return a < b ? b : a;
}

template <typename T, typename = decltype(T{} < 0)>
constexpr T abs(T x) {
  return x < 0 ? -x : x;
}

template <typename = void>
inline float sqrt(float x) {
  return __builtin_sqrtf(x);
}
