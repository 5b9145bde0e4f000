#pragma once

// The Python expression of each node that gives tensors.

#include "torch_source/words.h"

namespace tileprobe::torch_source {

/// Elementwise operations, casts, reductions and products. Empty for any other node.
std::optional<std::string> computed(const Words& words, const ir::Node& node);

/// Nodes that make a tensor, or only move elements. Empty for any other.
std::optional<std::string> arranged(const Words& words, const ir::Node& node);

/// A statement, for a node that writes into its first operand. Empty for any other.
std::optional<std::string> written(const Words& words, const ir::Node& node);

/// `text` as a tensor that shares no memory with another, with the type of `like`.
std::string copied(const Words& words, const std::string& text, ir::Value like);

}  // namespace tileprobe::torch_source
