#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "ir/graph.h"

namespace tileprobe {

/// Where each node of a graph stands, and what each value comes from. The graph must outlive it.
class GraphOutline {
 public:
  explicit GraphOutline(const ir::Graph& graph);

  /// Null for a parameter.
  [[nodiscard]] const ir::Node* definer(ir::Value value) const { return definers_[value]; }
  /// The loop or branch that holds a node, or null.
  [[nodiscard]] const ir::Node* parent(const ir::Node& node) const { return parents_.at(&node); }
  /// The value that owns the memory of an alias.
  [[nodiscard]] ir::Value owner(ir::Value value) const;

  /// Whether an expression changes with a loop's index, also by way of an element that the index picks.
  [[nodiscard]] bool varies_with(const ir::Expr& expr, const ir::Node& loop) const;

 private:
  void add(const ir::Block& block, const ir::Node* parent);

  std::vector<const ir::Node*> definers_;
  std::map<const ir::Node*, const ir::Node*> parents_;
};

/// Changes `node`, a copy of `original` whose blocks are already edited, and may append nodes that are to come before
/// it. It returns those that are to come after.
using NodeEdit =
    std::function<ir::Block(const ir::Node& original, ir::Node& node, ir::Graph& graph, ir::Block& before)>;

/// A copy of a graph, with the same values and sites.
ir::Graph edited(const ir::Graph& graph, const NodeEdit& edit);

/// Appends a node with one result.
ir::Value append_node(ir::Graph& graph, ir::Block& block, std::string_view operation, std::vector<ir::Value> operands,
                      ir::Attributes attributes, Site site);

/// Whether a captured kernel is of the `pl` dialect, whose user marks out the tasks.
bool is_of_pl(const ir::Graph& graph);

/// The sites of the nodes that pass a test, each once, in the order of the text.
std::vector<Site> sites_where(const ir::Graph& graph, const std::function<bool(const ir::Node&)>& test);

}  // namespace tileprobe
