// What the host calls in place of the launch functions that the vendor's build generates for each kernel.
#pragma once

#include "tileprobe/launch.h"

/// Converts the arguments, which `given` describes, to the parameters of the kernel of this name, and launches it.
TILEPROBE_API void tileprobe_launch_by_name(const char* name, const tileprobe::glue::Parameter* given,
                                            const void* const* arguments, size_t count);

namespace tileprobe::glue {

template <>
inline constexpr Parameter kParameter<decltype(nullptr)> = kPointer<void>;

template <char... Name>
struct Stub {
  template <typename... A>
  __attribute__((noinline)) static void launch(uint32_t blocks, A... values) {
    static constexpr char kName[] = {Name..., 0};
    static constexpr Parameter kGiven[] = {kParameter<A>..., {}};
    const void* const arguments[] = {__builtin_addressof(values)..., nullptr};
    tileprobe_push_launch(blocks, __builtin_frame_address(0));
    tileprobe_launch_by_name(kName, kGiven, arguments, sizeof...(A));
    tileprobe_finish_launch();
  }

  /// `aclrtlaunch_NAME`
  template <typename... A>
  static uint32_t on_stream(uint32_t blocks, void* /*stream*/, A... values) {
    return launch(blocks, values...), 0;
  }

  /// The host's function of the kernel's own name.
  template <typename... A>
  static void direct(uint32_t blocks, void* /*l2*/, void* /*stream*/, A... values) {
    launch(blocks, values...);
  }
};

}  // namespace tileprobe::glue
