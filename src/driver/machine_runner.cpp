#include "driver/machine_runner.h"

#include <ranges>

namespace tileprobe::driver {
namespace {

class TasksAsCalls : public runtime::Observer {
 public:
  explicit TasksAsCalls(ir::Observer& observer) : observer_(observer) {}

  void starting(const runtime::Task& task) override {
    for (const auto& [loop, index] : task.loops) observer_.iterating(*loop, index);
    observer_.calling(*task.call);
  }
  void executed(const runtime::Task& /*task*/, ir::Step& step) override { observer_.executed(step); }
  void ended(const runtime::Task& task) override {
    for (const auto& [loop, index] : std::views::reverse(task.loops)) observer_.left(*loop);
  }

 private:
  ir::Observer& observer_;
};

}  // namespace

bisect::Runner runner_for(passes::Settled settled, const Chip& chip, std::uint64_t seed,
                          std::vector<runtime::Observer*> observers) {
  if (settled == passes::Settled::values) return {};
  return [=](const ir::Graph& graph, std::span<const ir::Argument> arguments, const ir::RunOptions& options) {
    runtime::Options on_machine{chip, settled, seed, options.garbage, observers, options.may_go_on, options.tracks};
    std::vector<TasksAsCalls> adapters;
    for (ir::Observer* observer : options.observers) adapters.emplace_back(*observer);
    for (TasksAsCalls& adapter : adapters) on_machine.observers.push_back(&adapter);
    return runtime::run(graph, arguments, on_machine);
  };
}

}  // namespace tileprobe::driver
