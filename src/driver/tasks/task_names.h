#pragma once

#include "graphs/call_names.h"
#include "runtime/runtime.h"

namespace tileprobe::driver {

/// How PyPTO's files know the tasks of a graph, their cores and their times.
class TaskNames {
 public:
  TaskNames(const ir::Graph& graph, const Chip& chip) : graph(graph), chip(chip), calls_(graphs::name_calls(graph)) {}

  [[nodiscard]] const graphs::CallNames& of(const runtime::Task& task) const { return calls_.at(task.call); }

  /// Cube cores come first, and then vector cores.
  [[nodiscard]] std::uint32_t block_index(const runtime::Task& task) const {
    return task.is_cube ? task.core : chip.cube_cores() + task.core;
  }

  /// Of the chip's timer.
  [[nodiscard]] std::int64_t ticks(std::int64_t cycles) const {
    return cycles * (chip.is_950() ? 1000 : 50) / runtime::kCyclesPerMicrosecond;
  }

  /// `depth` counts the loops around it.
  [[nodiscard]] std::string index_name(const ir::Node& loop, std::size_t depth) const {
    const std::string& own = graph.values[loop.results.front()].name;
    return own.empty() ? "loop_idx_" + std::to_string(depth) : own;
  }

  const ir::Graph& graph;
  const Chip& chip;

 private:
  std::unordered_map<const ir::Node*, graphs::CallNames> calls_;
};

}  // namespace tileprobe::driver
