// Our side of the calls that -fsanitize makes the compiler insert.
#include "ascendc/process/hooks.h"

#include <cstdint>
#include <cstring>

#include <fmt/core.h>

#include "tileprobe/export.h"

namespace tileprobe {
namespace {

KernelHooks hooks;

// A tail call would take down the frame that the hook is given.
[[gnu::always_inline]] inline void stay_in_frame() { asm volatile(""); }

// Inlined, so that the frame is that of the function which the user's code called.
[[gnu::always_inline]] inline void report(const void* address, std::size_t bytes, bool write) {
  if (hooks.access == nullptr) return;
  hooks.access(address, bytes, write, __builtin_frame_address(0));
  stay_in_frame();
}

[[gnu::always_inline]] inline void* copy(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return to;
  report(from, bytes, false);
  report(to, bytes, true);
  return std::memmove(to, from, bytes);
}

[[gnu::always_inline]] inline void* fill(void* to, int value, std::size_t bytes) {
  if (bytes == 0) return to;
  report(to, bytes, true);
  return std::memset(to, value, bytes);
}

}  // namespace

void set_kernel_hooks(KernelHooks new_hooks) { hooks = new_hooks; }

std::vector<std::string> instrumentation_names() {
  std::vector<std::string> names = {"memcpy", "memmove", "memset", "printf", "__ubsan_handle_divrem_overflow"};
  for (const char* name : {"init", "func_entry", "func_exit", "vptr_read", "vptr_update", "read_range", "write_range",
                           "memcpy", "memmove", "memset", "atomic_thread_fence", "atomic_signal_fence"}) {
    names.push_back(fmt::format("__tsan_{}", name));
  }
  for (const int bytes : {1, 2, 4, 8, 16}) {
    for (const char* name : {"read", "write", "unaligned_read", "unaligned_write"}) {
      names.push_back(fmt::format("__tsan_{}{}", name, bytes));
    }
  }
  for (const int bits : {8, 16, 32, 64}) {
    for (const char* name : {"load", "store", "exchange", "fetch_add", "fetch_sub", "fetch_and", "fetch_or",
                             "fetch_xor", "fetch_nand", "compare_exchange_strong", "compare_exchange_weak"}) {
      names.push_back(fmt::format("__tsan_atomic{}_{}", bits, name));
    }
  }
  return names;
}

TILEPROBE_API void tileprobe_tsan_init() {}
TILEPROBE_API void tileprobe_tsan_func_entry(void* /*caller*/) {}
TILEPROBE_API void tileprobe_tsan_func_exit() {}
TILEPROBE_API void tileprobe_tsan_vptr_read(void** /*slot*/) {}
TILEPROBE_API void tileprobe_tsan_vptr_update(void** /*slot*/, void* /*table*/) {}
TILEPROBE_API void tileprobe_tsan_read_range(void* address, std::size_t bytes) { report(address, bytes, false); }
TILEPROBE_API void tileprobe_tsan_write_range(void* address, std::size_t bytes) { report(address, bytes, true); }

TILEPROBE_API void tileprobe_ubsan_handle_divrem_overflow(void* /*place*/, void* /*dividend*/, void* /*divisor*/) {
  if (hooks.divide_by_zero == nullptr) return;
  hooks.divide_by_zero(__builtin_frame_address(0));
  stay_in_frame();
}

#define BLOCK_FUNCTIONS(prefix)                                                                                \
  TILEPROBE_API void* prefix##memcpy(void* to, const void* from, std::size_t n) { return copy(to, from, n); }  \
  TILEPROBE_API void* prefix##memmove(void* to, const void* from, std::size_t n) { return copy(to, from, n); } \
  TILEPROBE_API void* prefix##memset(void* to, int value, std::size_t n) { return fill(to, value, n); }
BLOCK_FUNCTIONS(tileprobe_)
BLOCK_FUNCTIONS(tileprobe_tsan_)

#define ACCESSES(bytes)                                                                                     \
  TILEPROBE_API void tileprobe_tsan_read##bytes(void* address) { report(address, bytes, false); }           \
  TILEPROBE_API void tileprobe_tsan_write##bytes(void* address) { report(address, bytes, true); }           \
  TILEPROBE_API void tileprobe_tsan_unaligned_read##bytes(void* address) { report(address, bytes, false); } \
  TILEPROBE_API void tileprobe_tsan_unaligned_write##bytes(void* address) { report(address, bytes, true); }
ACCESSES(1)
ACCESSES(2)
ACCESSES(4)
ACCESSES(8)
ACCESSES(16)

// g++ replaces each atomic operation with a call. Only host code has them, as in shared_ptr, so they are done and
// not reported. The strongest memory order serves for any.
TILEPROBE_API void tileprobe_tsan_atomic_thread_fence(int /*order*/) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
TILEPROBE_API void tileprobe_tsan_atomic_signal_fence(int /*order*/) {}

#define ATOMIC_UPDATE(bits, T, name, builtin)                                      \
  TILEPROBE_API T tileprobe_tsan_atomic##bits##_##name(T* address, T value, int) { \
    return builtin(address, value, __ATOMIC_SEQ_CST);                              \
  }
#define ATOMIC_COMPARE(bits, T, name)                                                                        \
  TILEPROBE_API int tileprobe_tsan_atomic##bits##_##name(T* address, T* expected, T value, int, int) {       \
    return __atomic_compare_exchange_n(address, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
  }
#define ATOMICS(bits, T)                                                             \
  TILEPROBE_API T tileprobe_tsan_atomic##bits##_load(const T* address, int) {        \
    return __atomic_load_n(address, __ATOMIC_SEQ_CST);                               \
  }                                                                                  \
  TILEPROBE_API void tileprobe_tsan_atomic##bits##_store(T* address, T value, int) { \
    __atomic_store_n(address, value, __ATOMIC_SEQ_CST);                              \
  }                                                                                  \
  ATOMIC_UPDATE(bits, T, exchange, __atomic_exchange_n)                              \
  ATOMIC_UPDATE(bits, T, fetch_add, __atomic_fetch_add)                              \
  ATOMIC_UPDATE(bits, T, fetch_sub, __atomic_fetch_sub)                              \
  ATOMIC_UPDATE(bits, T, fetch_and, __atomic_fetch_and)                              \
  ATOMIC_UPDATE(bits, T, fetch_or, __atomic_fetch_or)                                \
  ATOMIC_UPDATE(bits, T, fetch_xor, __atomic_fetch_xor)                              \
  ATOMIC_UPDATE(bits, T, fetch_nand, __atomic_fetch_nand)                            \
  ATOMIC_COMPARE(bits, T, compare_exchange_strong)                                   \
  ATOMIC_COMPARE(bits, T, compare_exchange_weak)
ATOMICS(8, std::uint8_t)
ATOMICS(16, std::uint16_t)
ATOMICS(32, std::uint32_t)
ATOMICS(64, std::uint64_t)

}  // namespace tileprobe
