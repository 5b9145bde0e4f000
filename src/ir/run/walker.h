#pragma once

#include <chrono>

#include "ir/independence.h"
#include "ir/run/state.h"
#include "ir/run/strips.h"

namespace tileprobe::ir {

/// The values that the index of a loop takes.
struct Trips {
  std::int64_t start = 0;
  std::int64_t step = 0;
  std::uint64_t count = 0;
  std::vector<std::uint32_t> shuffled;  ///< Empty where they are in order.

  [[nodiscard]] std::int64_t index(std::uint64_t trip) const {
    return static_cast<std::int64_t>(start + (shuffled.empty() ? trip : shuffled[trip]) * step);
  }
};

/// Takes a state through the nodes of a graph, in the order of the text.
class Walker {
 public:
  /// `takes_over` is offered each node without blocks first, and says whether it has seen to it.
  explicit Walker(State& state, std::function<bool(const Node&)> takes_over = {})
      : state_(state), takes_over_(std::move(takes_over)), strips_(state) {}

  /// Each of these gives false once time has run out.
  bool run(const Block& block);
  bool run_iteration(const Node& loop, std::int64_t index);

  /// Runs one node that is not control flow.
  void execute(const Node& node);

  // The parts of a run, for `run_together`.
  bool run(const Node& node);
  Trips trips_of(const Node& loop);
  bool has_trip(const Node& loop, const Trips& trips, std::uint64_t trip);
  bool begin_iteration(const Node& loop, std::int64_t index);
  void enter(const Node& node);
  void leave(const Node& loop);

 private:
  bool run_task(const Node& task);
  bool run_loop(const Node& loop);
  bool run_call(const Node& call);
  const std::optional<LoopBorder>& border_of(const Node& loop);
  bool may_go_on(const Node& loop);

  State& state_;
  std::function<bool(const Node&)> takes_over_;
  Strips strips_;
  std::unordered_map<const Node*, std::optional<LoopBorder>> borders_;
  std::chrono::steady_clock::time_point next_poll_;
};

}  // namespace tileprobe::ir
