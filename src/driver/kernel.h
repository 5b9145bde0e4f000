#pragma once

// A compiled kernel, and its launches on the machine.

#include <set>

#include "diagnose/result.h"
#include "driver/compilation.h"
#include "ir/run/interpreter.h"
#include "verify/verification.h"

namespace tileprobe::driver {

/// What a launch leaves in the kernel's output folder.
struct LaunchFiles {
  std::string folder;
  bool swimlane = false;
  bool operands = false;  ///< Each task's, as .tdump files.
};

/// Whether the device keeps history, so that a report will tell of wrong passes.
bool is_diagnosed();

class Kernel {
 public:
  /// If the device keeps history, it hears of a pass of the user's that fails.
  Kernel(const ir::Graph& captured, const Chip& chip, std::span<const OwnPass> own, bool keeps_stages,
         const Pipeline& pipeline = {});

  [[nodiscard]] const Compilation& compilation() const { return compilation_; }

  /// Verifies the passes with these names, or all, on copies of the inputs. If the device keeps history, it hears of
  /// each wrong one. `files` may be null.
  Report verify(std::span<const Tensor> inputs, std::span<const std::string> wanted, verify::Verification* files);

  /// Runs the last stage in place of `interpreted`, which is what the interpreter would run.
  ///
  /// A watched run is made on the interpreter as well, whose trace it gives. If the two disagree the passes are
  /// verified, and after a wrong one the arguments get the interpreter's values, so that the kernel's own faults still
  /// show. They get these too if the machine cannot run the graph: `take_refusal` then says why.
  Trace run(const ir::Graph& interpreted, std::span<const ir::Argument> arguments, const ir::RunOptions& options,
            const LaunchFiles& files);
  std::optional<Failure> take_refusal() { return std::exchange(refusal_, {}); }

 private:
  void note_refusal(const std::string& reason);

  Compilation compilation_;
  std::optional<Failure> refusal_;
  bool is_miscompiled_ = false;
  std::set<std::vector<Shape>> verified_shapes_;  // With all passes.
};

}  // namespace tileprobe::driver
