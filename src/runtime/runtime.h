#pragma once

// Runs a graph whose tiles have addresses, on the machine and with its checks on.

#include <span>

#include "ir/run/interpreter.h"
#include "passes/pipeline.h"

namespace tileprobe::runtime {

/// One execution of one `call`.
struct Task {
  const ir::Node* call = nullptr;
  const ir::Node* function = nullptr;
  /// The loops around the call, outermost first, each with its index.
  std::vector<std::pair<const ir::Node*, std::int64_t>> loops;
  std::int64_t serial = 0;    ///< Its place among all calls, in the order in which the interpreter would make them.
  std::int64_t sequence = 0;  ///< The device task that it was stitched into.
  std::int64_t id = 0;        ///< Within that.
  bool is_cube = false;
  std::uint32_t core = 0;  ///< Among the cores of its kind.
};

/// Tasks run one at a time, in the order of the schedule.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void starting(const Task& /*task*/) {}
  /// After each node of the function but arguments and syncs. The step holds the operands as they were read from their
  /// addresses, and the results as they were written there.
  virtual void executed(const Task& /*task*/, ir::Step& /*step*/) {}
  virtual void ended(const Task& /*task*/) {}
};

struct Options {
  Chip chip;
  passes::Settled settled = passes::Settled::dependencies;
  std::uint64_t seed = 0;     ///< Varies the order in which ready tasks are handed out.
  std::uint32_t garbage = 0;  ///< What undefined memory holds.
  std::vector<Observer*> observers;
  std::function<bool()> may_go_on;  ///< As in `ir::RunOptions`.
};

/// The trace's sites are the graph's. Refuses a graph that is not in the form that `settled` promises.
Trace run(const ir::Graph& graph, std::span<const ir::Argument> arguments, const Options& options);

}  // namespace tileprobe::runtime
