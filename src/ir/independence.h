#pragma once

#include "ir/usage.h"

namespace tileprobe::ir {

/// What the iterations of a loop share with the rest of the graph.
struct LoopBorder {
  std::vector<Value> read;     ///< Tensors from outside.
  std::vector<Value> written;  ///< The same; the loop does nothing else with them.
};

/// Empty if an iteration may depend on an earlier one, or if something that it defines is used after the loop. Two
/// values that name one memory are not seen here.
std::optional<LoopBorder> border_of_independent(const Node& loop, const Graph& graph, const Usage& usage);

}  // namespace tileprobe::ir
