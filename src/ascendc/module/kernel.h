#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "numeric/dtype.h"
#include "tileprobe/launch.h"

namespace tileprobe {

struct KernelParameter : glue::Parameter {
  std::string name;

  /// Of the value, or of what a pointer points to. A struct has none.
  [[nodiscard]] std::optional<DType> dtype() const;
};

/// A `__global__` function of loaded code.
struct Kernel {
  explicit Kernel(const glue::Kernel& described);

  std::string name;  ///< With its namespaces.
  std::vector<KernelParameter> parameters;
  glue::Function entry;  ///< Null for a template.
  void (*call)(glue::Function entry, void* const* arguments);
};

/// A kernel with a copy of its arguments: the body of a Launch.
class KernelCall {
 public:
  explicit KernelCall(const Kernel& kernel) : entry_(kernel.entry), call_(kernel.call) {}

  /// The next argument is these bytes.
  void add_value(const void* value, std::size_t bytes);

  /// The next argument points into the launch's GmArgument of this index, wherever that comes to lie.
  void add_pointer(std::size_t memory, std::ptrdiff_t offset = 0);

  void operator()(std::span<void* const> memories) const;

 private:
  struct alignas(64) Chunk {  // Aligned for any struct.
    std::byte bytes[64];
  };
  struct Argument {
    std::vector<Chunk> value;  ///< Empty for a pointer.
    std::size_t memory = 0;
    std::ptrdiff_t offset = 0;
  };

  glue::Function entry_;
  void (*call_)(glue::Function entry, void* const* arguments);
  std::vector<Argument> arguments_;
};

}  // namespace tileprobe
