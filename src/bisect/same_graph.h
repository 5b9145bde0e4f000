#pragma once

#include "ir/graph.h"

namespace tileprobe::bisect {

/// Whether two graphs have the same nodes and types under the same numbers. Names and sites do not count.
bool same_graph(const ir::Graph& a, const ir::Graph& b);

}  // namespace tileprobe::bisect
