#pragma once

// Small edits that several passes make.

#include <functional>

#include "ir/graph.h"

namespace tileprobe::passes {

/// The hints that a node hands to one that is made for it, whatever the operation.
ir::Attributes inherited_hints(const ir::Node& node);

/// Applies a function to each expression of the attributes.
void edit_expressions(ir::Attributes& attributes,
                      const std::function<ir::Expr(std::string_view key, const ir::Expr&)>& edit);

/// Visits the nodes in the order of the text. Where `equal_values` names a value for each result, the node goes, and
/// those take their places.
void replace_nodes(ir::Graph& graph, const std::function<std::vector<ir::Value>(ir::Node&)>& equal_values);

}  // namespace tileprobe::passes
