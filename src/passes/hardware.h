#pragma once

// What a graph's values and nodes come to on a core. The passes that plan and the runtime that executes both read it.

#include "ir/graph.h"
#include "machine/chip.h"
#include "machine/order.h"

namespace tileprobe::passes {

/// Of a space on the chip, in bytes.
std::int64_t capacity(ir::Space space, const Chip& chip);

/// What a tile takes of its space, from an address that is a multiple of `alignment`. In UB and the bias table it is
/// row-major and dense. In L1, L0A, L0B and L0C its last two axes are cut into whole fractals.
std::int64_t bytes_on_chip(const ir::Type& type);
std::int64_t alignment(ir::Space space);

/// Whether the instruction can write its result over an operand that nothing reads later. A matmul's accumulator aside.
bool may_overwrite(const ir::Node& node, const ir::Type& result, const ir::Type& operand);

/// The pipe that executes a node of a task, once its values have their spaces. Not for arguments and syncs.
Pipe pipe_of(const ir::Node& node, const ir::Graph& graph);

}  // namespace tileprobe::passes
