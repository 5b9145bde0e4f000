#pragma once

#include <unordered_map>
#include <unordered_set>

#include "ir/run/interpreter.h"
#include "tensor/print.h"
#include "verify/verify_folder.h"

namespace tileprobe::verify {

/// Acts on the nodes `print` and `save`, where their "condition" is absent or holds. In their "format", `$t` is the
/// next operand, `$s` the next of "scalars", and `$$` a dollar. `save` takes what that gives for its file's name.
class Probes : public ir::Observer {
 public:
  /// `output` may be null for a graph that saves nothing.
  Probes(StagedFolder* output, Printer print, const PrintOptions& options)
      : output_(output), print_(std::move(print)), options_(options) {}

  void executed(ir::Step& step) override;

 private:
  [[nodiscard]] std::string formatted(const ir::Step& step) const;
  void save(const std::string& name, const Tensor& tensor);

  StagedFolder* output_;
  Printer print_;
  PrintOptions options_;
  std::unordered_map<std::string, int> repeats_;
  std::unordered_set<std::string> stems_;
};

}  // namespace tileprobe::verify
