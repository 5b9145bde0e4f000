#pragma once

// Runs a graph whose tiles have addresses, on the machine and with its checks on.

#include <span>

#include "ir/run/interpreter.h"
#include "passes/pipeline.h"

namespace tileprobe::runtime {

/// Times are estimates, in cycles of a clock of this rate, from the start of the launch.
inline constexpr std::int64_t kCyclesPerMicrosecond = 1800;
inline constexpr std::uint32_t kSchedulers = 3;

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
  std::uint32_t core = 0;  ///< Among the cores of its kind. Scheduler `core % kSchedulers` manages it.
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::vector<std::int64_t> successors;  ///< The ids of the tasks that wait for it, in the same device task.
};

/// A fault of the compiled code, as opposed to one of the kernel. Each is a fault in the trace too, but there those of
/// one check at one site count as one.
struct Hazard {
  const Check* check = nullptr;
  const ir::Node* node = nullptr;  ///< Where it shows: a node of a function, a call or a `declare`.
  const ir::Node* call = nullptr;  ///< The task in which it does.
  /// What `node` runs into, and the task of that. Null if there is nothing of the kind.
  const ir::Node* other = nullptr;
  const ir::Node* other_call = nullptr;
  Wording wording;
};

/// Tasks run one at a time, in the order of the schedule.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void starting(const Task& /*task*/) {}
  /// After each node of the function but arguments and syncs. The step holds the operands as they were read from their
  /// addresses, and the results as they were written there. Clone what is to outlast the call.
  virtual void executed(const Task& /*task*/, ir::Step& /*step*/) {}
  /// Whether `executed` looks at all. Without that, a `view` loads no more of its operand than it needs.
  [[nodiscard]] virtual bool watches_steps() const { return true; }
  virtual void ended(const Task& /*task*/) {}
  /// Once for each hazard of a function or a body, before its first task. One that depends on a task's arguments is
  /// told after that task.
  virtual void found(const Hazard& /*hazard*/) {}
};

struct Options {
  Chip chip;
  passes::Settled settled = passes::Settled::dependencies;
  std::uint64_t seed = 0;     ///< Varies the order in which ready tasks are handed out.
  std::uint32_t garbage = 0;  ///< What undefined memory holds.
  std::vector<Observer*> observers;
  std::function<bool()> may_go_on;  ///< As in `ir::RunOptions`.
  bool tracks = true;               ///< The same. Hazards are found either way.
  /// Without it only the schedule is wanted, and the cores execute nothing unless the control CPU reads their results.
  bool computes = true;
};

/// Takes a well-formed graph, and refuses one that is not in the form that `settled` promises, before anything is
/// written. The trace's sites are the graph's.
Trace run(const ir::Graph& graph, std::span<const ir::Argument> arguments, const Options& options);

}  // namespace tileprobe::runtime
