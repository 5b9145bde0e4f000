#pragma once

#include "runtime/runtime.h"

namespace tileprobe::runtime {

/// The search of one function or one body ends after this many.
inline constexpr std::size_t kMostHazardsOfOne = 16;

/// "`add` (node 12)", by its hint `magic`; "task 3" for a call.
std::string describe(const ir::Node& node);

/// Refuses the graph, and names the node and its line.
[[noreturn]] void refuse_node(const ir::Graph& graph, const ir::Node& node, std::string_view cause);

/// Raises its fault, and tells the observers.
void report(const Hazard& hazard, Trace& trace, const Options& options);

}  // namespace tileprobe::runtime
