#pragma once

// The form of a graph for other programs. docs/ir.md describes it.

#include <string>
#include <string_view>

#include "ir/graph.h"

namespace tileprobe::ir {

/// Of a graph that is well formed. Values keep their numbers, and each value, site and node has a line to itself.
std::string to_json(const Graph& graph);

/// Refuses, with the line and the cause, all but a graph that is well formed.
Graph from_json(std::string_view text);

}  // namespace tileprobe::ir
