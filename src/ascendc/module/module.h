#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ascendc/module/arguments.h"
#include "ascendc/process/kernel.h"
#include "toolchain/build.h"

namespace tileprobe {

class Library;
struct LoadedKernels;

/// Runs the constructors of its static objects, and gives the kernels that they register.
std::vector<Kernel> initialize_kernels(const Library& library);

/// The kernels of a source, for a caller that launches them by name.
class Module {
 public:
  /// Throws CompileError.
  Module(BuildRequest request, bool auto_sync);

  [[nodiscard]] std::vector<std::string> kernel_names() const;

  /// The name may leave out namespaces, if that leaves one kernel. Refuses any other, and a template.
  [[nodiscard]] const Kernel& find(const std::string& name) const;

  /// For a kernel that its name does not single out: an instance of a template, or one of several overloads. The
  /// symbols are those of `Kernel::entry` and `Kernel::call`, and the result does not know its parameters.
  [[nodiscard]] Kernel find(const std::string& name, const std::string& entry, const std::string& call) const;

  /// Of any function with C linkage, or null.
  [[nodiscard]] void* address_of(const std::string& symbol) const;

  /// Throws KernelError.
  void launch(const std::string& name, std::int64_t blocks, std::span<const Argument> arguments,
              std::optional<Location> location) const;

 private:
  std::string source_;
  bool auto_sync_;
  std::shared_ptr<const LoadedKernels> loaded_;
};

}  // namespace tileprobe
