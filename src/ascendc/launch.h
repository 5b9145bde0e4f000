#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "machine/guarded_memory.h"
#include "tensor/tensor.h"
#include "trace/call_stack.h"

namespace tileprobe {

/// Global memory that a kernel may reach.
struct GmArgument {
  std::string name;  ///< The kernel's parameter.
  std::byte* data = nullptr;
  std::size_t bytes = 0;  ///< From the first element to the end of the last.
  std::optional<DType> dtype;
  Shape shape;
  bool contiguous = true;
  bool writable = true;
  /// Set for memory from aclrtMalloc or GmAlloc, which keeps its address. Other memory is moved between guards.
  std::shared_ptr<GuardedMemory> resident;
};

/// A launch is a value: it can be run again after the test has moved on.
struct Launch {
  std::string kernel;
  std::uint32_t blocks = 1;
  bool auto_sync = true;
  std::uint64_t tiling_key = 0;
  /// They may overlap. A native program lists every live allocation, since a pointer may hide in a struct.
  std::vector<GmArgument> arguments;
  /// Calls the kernel once, given where each argument now lies. It owns the scalars, and calls no Python.
  std::function<void(std::span<void* const>)> body;
  /// The launching line: known outright from Python, and as a stack from a native program.
  std::optional<Location> location;
  CallStack stack{};
};

}  // namespace tileprobe
