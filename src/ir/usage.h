#pragma once

#include <unordered_map>

#include "ir/graph.h"

namespace tileprobe::ir {

/// How a graph uses its values. What is done through an `alias` or an `argument` counts for the value that it names
/// too.
struct Usage {
  explicit Usage(const Graph& graph);

  [[nodiscard]] const Node& callee(const Node& call) const { return *functions.at(call.attributes.integer("callee")); }

  std::unordered_map<std::int64_t, const Node*> functions;  ///< By id.
  std::vector<std::int64_t> uses;                           ///< As an operand, or in an attribute.
  std::vector<bool> is_read;
  std::vector<bool> is_written;
  std::vector<bool> is_aliased;  ///< Its memory has another name.
  /// The tensors that nothing needs any more once a node has ended. Parameters are never among them.
  std::unordered_map<const Node*, std::vector<Value>> dead_after;
};

}  // namespace tileprobe::ir
