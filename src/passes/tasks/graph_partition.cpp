#include "passes/tasks/graph_partition.h"

#include "passes/bodies.h"
#include "passes/expand/infer_dyn_shape.h"
#include "passes/tasks/grouping.h"
#include "passes/tasks/task_builder.h"

namespace tileprobe::passes {
namespace tasks {
namespace {

/// A task of this many nodes takes no further unit.
constexpr std::size_t kFullTask = 256;

void cut_into_tasks(const Group& group, const Units& units, TaskBuilder& task, ir::Block& into,
                    std::vector<Overflow>& overflows) {
  std::unordered_map<ir::Value, std::size_t> uses_left;
  for (const std::size_t index : group) {
    for (const Unit::Input& input : units.all()[index].inputs) ++uses_left[input.tile];
  }
  const auto end_task = [&] {
    if (task.size() > 0) into.push_back(task.finish());
  };
  for (const std::size_t index : group) {
    const Unit& unit = units.all()[index];
    std::vector<ir::Value> dying;
    for (const Unit::Input& input : unit.inputs) {
      if (--uses_left[input.tile] == 0) dying.push_back(input.tile);
    }
    if (task.size() >= kFullTask && !unit.is_store) end_task();
    for (const std::size_t member : unit.members) {
      std::optional<Overflow> overflow = task.add(units.node(member), dying);
      if (overflow && !unit.is_cube && task.size() > 0) {
        end_task();
        overflow = task.add(units.node(member), dying);
      }
      if (!overflow) continue;
      overflows.push_back(std::move(*overflow));
      break;
    }
  }
  end_task();
}

}  // namespace
}  // namespace tasks

ir::Graph graph_partition(ir::Graph graph, const Chip& chip) {
  graph = infer_dyn_shape(std::move(graph), chip);  // For the loads that a user's pass has added since.
  tasks::GmTensors gm(graph);
  std::vector<tasks::Overflow> overflows;
  rewrite_bodies(graph, [&](ir::Block body) {
    tasks::require_tile_form(body, graph, gm);
    ir::Block done;
    const tasks::Units units(std::move(body), done, graph, gm, chip);
    tasks::TaskBuilder task(units, graph, gm, chip);
    for (const tasks::Group& group : tasks::group(units)) tasks::cut_into_tasks(group, units, task, done, overflows);
    return done;
  });
  if (!overflows.empty()) tasks::refuse_overflows(overflows, graph, chip);
  return graph;
}

}  // namespace tileprobe::passes
