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

  /// Namespaces may be left out.
  [[nodiscard]] bool answers_to(const std::string& called) const {
    return name == called || name.ends_with("::" + called);
  }

  std::string name;  ///< With its namespaces.
  std::vector<KernelParameter> parameters;
  glue::Function entry;  ///< Null for a template.
  void (*call)(glue::Function entry, void* const* arguments);
};

/// A kernel with a copy of its arguments: the body of a Launch.
class KernelCall {
 public:
  struct alignas(64) Chunk {  // Aligned for any struct.
    std::byte bytes[64];
  };
  struct Argument {
    std::vector<Chunk> value;  ///< Empty for a pointer.
    std::size_t bytes = 0;     ///< Of the value.
    std::size_t memory = 0;
    std::ptrdiff_t offset = 0;
  };

  explicit KernelCall(Kernel kernel) : kernel_(std::move(kernel)) {}

  /// The next argument is these bytes.
  void add_value(const void* value, std::size_t bytes);

  /// The next argument points into the launch's GmArgument of this index, wherever that comes to lie.
  void add_pointer(std::size_t memory, std::ptrdiff_t offset = 0);

  void swap_arguments(std::size_t one, std::size_t other) { std::swap(arguments_[one], arguments_[other]); }

  /// Runs it as it was compiled for the kind of core that is running.
  void operator()(std::span<void* const> memories) const;

  /// What the kernel says about its cores. None of its own code runs.
  [[nodiscard]] glue::CoreQuestion ask(std::uint64_t tiling_key) const;

  [[nodiscard]] const Kernel& kernel() const { return kernel_; }
  [[nodiscard]] const std::vector<Argument>& arguments() const { return arguments_; }

 private:
  void call(glue::Function entry, std::span<void* const> memories) const;

  Kernel kernel_;
  std::vector<Argument> arguments_;
};

}  // namespace tileprobe
