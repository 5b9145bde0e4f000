#pragma once

#include "runtime/program.h"

namespace tileprobe::runtime {

/// Of a `declare` that has an address. Refuses one that no frame can hold.
Range bytes_in_frame(const ir::Node& declare, const ir::Graph& graph);

/// Tensors may share bytes of a frame only if every task that uses the one precedes every task that writes the other.
/// Adds to the body's hazards. `owner_of` sees through aliases.
void check_workspace(Body& body, const ir::Graph& graph, const std::function<ir::Value(ir::Value)>& owner_of);

}  // namespace tileprobe::runtime
