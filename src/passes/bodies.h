#pragma once

// A body is what the passes compile as one piece: a longest run of nodes in one block, up to the next node at which
// the control CPU decides something or changes something.

#include <functional>

#include "ir/graph.h"
#include "ir/usage.h"

namespace tileprobe::passes {

/// Whether the control CPU runs it, and not a core.
bool is_control(const ir::Node& node);

/// Whether it lies between bodies. The control nodes inside a body may all go to its start, in their order.
bool parts_bodies(const ir::Node& node, const ir::Usage& usage);

/// Replaces each body with what `rewrite` makes of it, in the order of the text. It may add values to the graph, and
/// must not look at `graph.body`. Functions are passed over.
void rewrite_bodies(ir::Graph& graph, const std::function<ir::Block(ir::Block body)>& rewrite);

}  // namespace tileprobe::passes
