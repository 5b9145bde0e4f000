#pragma once

#include <map>

#include "bisect/difference.h"
#include "bisect/run.h"

namespace tileprobe::bisect {

/// A stage, and what came of running it.
struct Side {
  const Stage& stage;
  const Run& run;
};

/// Judges stages against earlier ones. It makes the further runs that this takes only when two results differ.
class Referee {
 public:
  Referee(Side reference, const Placement& inputs, const ir::RunOptions& options, bool is_strict)
      : reference_(reference), inputs_(inputs), options_(options), is_strict_(is_strict) {}

  /// Gives the result, the detail and the differences. `keeps_bits` speaks for all passes between the two.
  Outcome judge(Side before, Side after, bool keeps_bits);

 private:
  struct Undefined {
    Garbage garbage;
    std::string reason;  ///< Why the program has no meaning that a pass must keep, if it has none.
  };
  using Ruling = std::pair<Result, std::string>;

  const Undefined& undefined();
  const Run& wide(const ir::Graph& graph);
  Ruling rule(Side before, Side after, bool keeps_bits, std::span<const Difference> found);
  std::optional<Ruling> rule_on_execution(Side after);
  Ruling rule_on_approximation(Side before, Side after, std::span<const Difference> found);
  Ruling rule_on_rounding(Side before, Side after, std::span<const Difference> found);

  Side reference_;
  const Placement& inputs_;
  const ir::RunOptions& options_;
  bool is_strict_;
  std::optional<Undefined> undefined_;
  std::map<const ir::Graph*, Run> wide_;
};

}  // namespace tileprobe::bisect
