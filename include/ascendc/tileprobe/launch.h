// What rewritten kernels and launches call. Every source pays for this file, so it includes nothing of C++'s library.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "export.h"

struct half;
struct bfloat16_t;

namespace tileprobe::glue {

enum class Kind : uint8_t { record, boolean, signed_integer, unsigned_integer, ieee_float, brain_float };

/// A value, or what a pointer points to. The size of an unknown pointee is 0.
struct Parameter {
  Kind kind;
  size_t size;
  bool is_pointer;
};

using Function = void (*)();

struct Kernel {
  const char* name;
  const char* parameter_names;  ///< "x, y, count", with "?" for one that has none.
  Function entry;               ///< Null for a template.
  const Parameter* parameters;
  size_t parameter_count;
  /// Calls `entry`, given the address of each argument.
  void (*call)(Function entry, void* const* arguments);
};

/// A kernel that finds one of these fills it in, and returns.
struct CoreQuestion {
  uint64_t tiling_key = 0;
  int type = -1;  ///< The KernelMetaType that it states, if any.
  bool uses_cubes = false;
  bool uses_vectors = false;
};

}  // namespace tileprobe::glue

TILEPROBE_API void tileprobe_register_kernel(const tileprobe::glue::Kernel* kernel);

/// False while a kernel runs.
TILEPROBE_API bool tileprobe_on_host();
TILEPROBE_API tileprobe::glue::CoreQuestion* tileprobe_core_question();

/// The three steps of `kernel<<<blocks, l2, stream>>>(arguments)`. The kernel itself takes the second: `inside` is an
/// address in its code, which stands in for `kernel->entry`.
TILEPROBE_API void tileprobe_push_launch(uint64_t blocks, const void* frame);
TILEPROBE_API void tileprobe_launch(const tileprobe::glue::Kernel* kernel, void* inside, const void* const* arguments);
TILEPROBE_API void tileprobe_finish_launch();

// Streams run in the order of the host's calls, and the L2 argument is reserved, so neither matters here.
template <typename... Ignored>
void tileprobe_configure_launch(uint64_t blocks, const Ignored&...) {
  tileprobe_push_launch(blocks, __builtin_frame_address(0));
}

namespace tileprobe::glue {

template <typename T, bool IsEnum = __is_enum(T)>
inline constexpr Parameter kParameter = {Kind::record, sizeof(T), false};
template <typename T>
inline constexpr Parameter kPointer = {Kind::record, 0, true};

template <typename T>
inline constexpr Parameter kParameter<T, true> = kParameter<__underlying_type(T)>;
template <typename T>
inline constexpr Parameter kParameter<T*, false> = kPointer<T>;
template <typename T>
inline constexpr Parameter kPointer<const T> = kPointer<T>;

#define TILEPROBE_NUMBER(Type, kind, size)                                 \
  template <>                                                              \
  inline constexpr Parameter kParameter<Type> = {Kind::kind, size, false}; \
  template <>                                                              \
  inline constexpr Parameter kPointer<Type> = {Kind::kind, size, true};
#define TILEPROBE_INTEGERS(Type)                              \
  TILEPROBE_NUMBER(signed Type, signed_integer, sizeof(Type)) \
  TILEPROBE_NUMBER(unsigned Type, unsigned_integer, sizeof(Type))
TILEPROBE_INTEGERS(char)
TILEPROBE_INTEGERS(short)
TILEPROBE_INTEGERS(int)
TILEPROBE_INTEGERS(long)
TILEPROBE_INTEGERS(long long)
TILEPROBE_NUMBER(char, signed_integer, 1)
TILEPROBE_NUMBER(bool, boolean, 1)
TILEPROBE_NUMBER(float, ieee_float, 4)
TILEPROBE_NUMBER(double, ieee_float, 8)
TILEPROBE_NUMBER(::half, ieee_float, 2)
TILEPROBE_NUMBER(::bfloat16_t, brain_float, 2)
#undef TILEPROBE_INTEGERS
#undef TILEPROBE_NUMBER

template <typename T>
struct Stored {
  using Type = T;
};
template <typename T>
struct Stored<const T> : Stored<T> {};
template <typename T>
struct Stored<T&> : Stored<T> {};

template <typename Signature>
struct Entry;

template <typename... P>
struct Entry<void(P...)> {
  // One more than there are, since an array may not be empty.
  static constexpr Parameter kParameters[] = {kParameter<typename Stored<P>::Type>..., {}};

  static Kernel describe(const char* name, const char* parameter_names, Function entry) {
    return {name, parameter_names, entry, kParameters, sizeof...(P), &call};
  }

  __attribute__((noinline)) static void launch(const char* name, const char* parameter_names, P... values) {
    const Kernel kernel = describe(name, parameter_names, nullptr);
    const void* const arguments[] = {__builtin_addressof(values)..., nullptr};
    tileprobe_launch(&kernel, __builtin_return_address(0), arguments);
  }

  static void call(Function entry, [[maybe_unused]] void* const* arguments) {
    struct InOrder {  // Only braces evaluate their items from left to right.
      InOrder(Function function, typename Stored<P>::Type*... values) {
        reinterpret_cast<void (*)(P...)>(function)(*values...);
      }
    };
    InOrder{entry, static_cast<typename Stored<P>::Type*>(*arguments++)...};
  }
};

/// One of these follows each kernel, so that Python finds it by name.
struct Registration {
  template <typename... P>
  Registration(const char* name, const char* parameter_names, void (*entry)(P...)) {
    const Kernel kernel = Entry<void(P...)>::describe(name, parameter_names, reinterpret_cast<Function>(entry));
    tileprobe_register_kernel(&kernel);
  }

  Registration(const char* name, const char* parameter_names, decltype(nullptr)) {
    const Kernel kernel = {name, parameter_names, nullptr, nullptr, 0, nullptr};
    tileprobe_register_kernel(&kernel);
  }
};

}  // namespace tileprobe::glue
