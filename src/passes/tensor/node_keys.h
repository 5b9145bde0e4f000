#pragma once

#include <string>

#include "ir/graph.h"
#include "passes/exprs.h"

namespace tileprobe::passes {

/// Equal for nodes with one operation, the same operands and the same attributes, but for the hints that only tell
/// where they came from.
std::string computation_key(const ir::Node& node);

}  // namespace tileprobe::passes
