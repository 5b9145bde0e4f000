// What a test's harness and the generated interface of an operator ask of the runner.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "tileprobe/export.h"

/// The first word names the request. Gives -1 where nothing serves requests.
TILEPROBE_API int64_t tileprobe_request(const char* const* words, size_t count);

/// A case of a suite starts with a device on which nothing has failed.
TILEPROBE_API void tileprobe_begin_case();

/// What ICPU_SET_TILING_KEY set last.
TILEPROBE_API uint64_t tileprobe_chosen_tiling_key();

namespace tileprobe::op {

template <typename... Words>
int64_t request(const Words*... words) {
  const char* const list[] = {words...};
  return tileprobe_request(list, sizeof...(words));
}

/// A number as a word.
struct Digits {
  explicit Digits(uint64_t number) { __builtin_snprintf(text, sizeof text, "%llu", 0ULL + number); }
  explicit Digits(const void* address) : Digits(reinterpret_cast<uintptr_t>(address)) {}
  char text[24];
};

/// Calls an operator's entry, given its arguments.
using KernelVariant = void (*)(uint8_t* const* arguments);

/// The kernel as it is built for this key, and for the types that the tiling function saw last.
inline KernelVariant kernel_variant(const char* op, uint64_t tiling_key) {
  return reinterpret_cast<KernelVariant>(request("kernel", op, Digits(tiling_key).text));
}

}  // namespace tileprobe::op
