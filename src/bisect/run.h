#pragma once

#include "bisect/bisect.h"

namespace tileprobe::bisect {

/// Tensors as parts of memories. Those that overlap lie in one.
struct Placement {
  explicit Placement(std::span<const Tensor> tensors);

  std::vector<Tensor> memories;  ///< Of bytes.
  std::vector<ir::Argument> arguments;

  /// The arguments, in a copy of each memory that the graph writes.
  [[nodiscard]] std::vector<ir::Argument> copies_for(const ir::Graph& graph) const;
};

struct Run {
  std::vector<Tensor> arguments;  ///< Afterwards.
  Trace trace;
  std::string obstacle;  ///< Why we could not take it to its end.
};

/// Leaves the inputs as they are. An empty runner stands for the interpreter.
Run run_on_copies(const ir::Graph& graph, const Runner& runner, const Placement& inputs, const ir::RunOptions& options);

/// One that the caller has made already, with the runner of the stages and the inputs and options of `bisect`.
struct EarlyRun {
  std::shared_ptr<const ir::Graph> graph;
  Run run;
};

/// A stage with the graph of an early run is not run again.
std::vector<Outcome> bisect(std::span<const Stage> stages, std::span<const Tensor> inputs, const Options& options,
                            std::span<const EarlyRun> early_runs);

/// The first fault of a run that is no note, and whose check the other run does not trip. Null if there is none.
const Fault* new_fault(const Trace& trace, const Trace& other);

}  // namespace tileprobe::bisect
