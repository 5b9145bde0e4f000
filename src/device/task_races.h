#pragma once

#include <memory>

#include "ir/run/interpreter.h"

namespace tileprobe {

/// Finds tasks, and blocks of one task, that touch the same element while nothing orders them. They run one after the
/// other here, so the numbers may well come out right. Null if the graph leaves nothing unordered.
std::unique_ptr<ir::Observer> watch_task_races(const ir::Graph& graph);

}  // namespace tileprobe
