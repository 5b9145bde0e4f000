#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace tileprobe {

/// What the user's compiled code reports as it runs. `frame` suits `stack_above`, until the hook returns.
struct KernelHooks {
  /// Before each load and store that goes through a pointer, and each memcpy, memmove and memset. Most are of the
  /// kernel's own stack, so this must be quick to dismiss an address.
  void (*access)(const void* address, std::size_t bytes, bool write, const void* frame) = nullptr;
  /// Before an integer or floating-point division or remainder by zero, which then goes ahead.
  void (*divide_by_zero)(const void* frame) = nullptr;
};

/// For the whole process. Either may be null.
void set_kernel_hooks(KernelHooks hooks);

/// The functions whose calls must be routed here, for BuildRequest::routed.
std::vector<std::string> instrumentation_names();

}  // namespace tileprobe
