#pragma once

// Bytes that are equal exactly where two expressions, or two computations, have the same structure.

#include <string>

#include "ir/graph.h"

namespace tileprobe::passes {

void append_to_key(std::string& key, std::int64_t number);
void append_to_key(std::string& key, const ir::Expr& expr);

/// Of the operation, the operands and the attributes, but for the hints that only tell where a node came from.
std::string computation_key(const ir::Node& node);

}  // namespace tileprobe::passes
