#pragma once

#include "bisect/bisect.h"

namespace tileprobe::bisect {

std::optional<std::int64_t> magic_of(const ir::Node& node);

/// The node must be one of the graph's.
NamedNode named(const ir::Graph& graph, const ir::Node& node, std::string role);

/// "`add` at kernel.py:12"
std::string mention(const ir::Graph& graph, const ir::Node& node);

}  // namespace tileprobe::bisect
