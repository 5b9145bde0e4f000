#pragma once

#include <functional>
#include <span>

#include "ir/run/step.h"

namespace tileprobe::ir {

/// The memory of one parameter, which the run reads and writes where it lies.
struct Argument {
  Tensor tensor;  ///< Row-major.
  /// Its place in `Trace::regions`. Arguments that overlap share a region.
  std::size_t region = 0;
  std::int64_t region_offset = 0;
  /// The bytes of the argument that hold no sound value at the start.
  std::vector<std::pair<Range, Origin>> taints;
};

/// A read of a value, or a write into one.
struct Access {
  const Node& node;
  Value value;         ///< The owner of the memory, where the node goes through an `alias`.
  const Shape& shape;  ///< Of the memory as the node sees it.
  const Box& box;
  bool is_write = false;
  bool is_update = false;
};

/// Watches a run.
class Observer {
 public:
  virtual ~Observer() = default;

  /// After each node that is not control flow, while its operands and results are still held.
  virtual void executed(Step& /*step*/) {}
  /// At the start of each iteration.
  virtual void iterating(const Node& /*loop*/, std::int64_t /*index*/) {}
  /// At the start of a `task`, and whenever a `strand` starts or goes on.
  virtual void entered(Step& /*step*/) {}
  virtual void finished(const Node& /*task*/) {}
  /// After the last iteration, also if there was none.
  virtual void left(const Node& /*loop*/) {}
  /// Before the nodes of the function.
  virtual void calling(const Node& /*call*/) {}
  /// Told only of values that some node writes into.
  virtual void accessed(const Access& /*access*/, Trace& /*trace*/) {}
};

struct RunOptions {
  /// What undefined memory holds.
  std::uint32_t garbage = 0;
  /// Follow taint, and record in `Trace::regions` what is read and written. Faults are raised either way.
  bool tracks = true;
  std::vector<Observer*> observers;
  /// Called now and then. If it gives false, the run ends as out of time. It may throw.
  std::function<bool()> may_go_on;
  /// Picks the order of the atomic adds of a loop that is `unordered`. Without it they keep the order of the index.
  std::optional<std::uint64_t> order;
};

/// Runs a graph that is well formed. Refuses arguments that are unlike its parameters.
Trace interpret(const Graph& graph, std::span<const Argument> arguments, const RunOptions& options);

}  // namespace tileprobe::ir
