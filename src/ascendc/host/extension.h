#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ascendc/host/fiber.h"
#include "ascendc/process/kernel.h"
#include "device/launch.h"
#include "toolchain/build.h"
#include "toolchain/library.h"

namespace tileprobe {

/// One source of a library that Python loads: host code, kernels or both. The functions that it calls and does not
/// define are asked of the Embedder at their first call, so a source that no call reaches is never compiled.
class Unit {
 public:
  /// Compiles it. Throws CompileError.
  Unit(BuildRequest request, bool auto_sync);

  /// Throws CompileError, also for a variable that no Unit has shared; it may then be tried again.
  void load();

  /// Runs its static constructors. Only inside `run_embedded`.
  void initialize();

  /// Lets the Units that are loaded later use its variables.
  void share_variables() const { library_->share(); }

  [[nodiscard]] void* find(const std::string& symbol) const { return library_->find(symbol.c_str()); }
  [[nodiscard]] const std::vector<Kernel>& kernels() const { return kernels_; }

 private:
  Binary binary_;
  bool auto_sync_;
  std::optional<Library> library_;
  std::vector<Kernel> kernels_;
};

/// A framework's tensor, whose address host code has taken.
struct LentTensor {
  GmArgument memory;
  bool on_device;
};

/// Thrown through host code to leave it, when the Embedder has failed and keeps the reason.
struct Abandoned {};

/// The process that calls an extension's host code. Each is called on the host's fiber, and may throw Abandoned.
struct Embedder {
  /// The tensor in which this address lies; with `whole`, all of its storage.
  std::function<std::optional<LentTensor>(const void* address, bool whole)> tensor_at;
  std::function<void*(const std::string& symbol, const CallStack& caller)> function;
  std::function<const Kernel*(const std::string& name, const CallStack& caller)> kernel;
};

/// Null unless an extension's host code is running.
const Embedder* embedder();

/// See `Embedder::tensor_at`. There is none in a program.
std::optional<LentTensor> lent_tensor(const void* address, bool whole);

struct EmbeddedEnding {
  Ending ending;
  std::string failed_launch;  ///< Why one did not complete. As on a device, the host code went on.
};

/// Runs host code, so that a crash, an `exit` or the time limit ends only that. Calls may nest.
EmbeddedEnding run_embedded(const Embedder& embedder, const std::function<void()>& code);

/// False for a kernel of a Unit that was built without `--cce-auto-sync`.
bool has_auto_sync(const Kernel& kernel);

}  // namespace tileprobe
