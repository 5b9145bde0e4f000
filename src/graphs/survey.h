#pragma once

#include <unordered_map>

#include "graphs/json_text.h"
#include "graphs/vocabulary.h"
#include "ir/usage.h"

namespace tileprobe::graphs {

/// What the files of one graph must agree on.
class Survey {
 public:
  explicit Survey(const ir::Graph& graph);

  /// The node's place in the order of the text, as in every message about it.
  [[nodiscard]] std::size_t opmagic(const ir::Node& node) const { return places_.at(&node); }
  /// Whether a body other than the one that defines it uses it. Parameters are shared.
  [[nodiscard]] bool is_shared(ir::Value value) const { return is_shared_[value]; }
  /// The loop or branch whose block holds the node, and which of its blocks that is. Null in the graph's own block.
  [[nodiscard]] std::pair<const ir::Node*, std::size_t> enclosure(const ir::Node& node) const;
  /// Where a node wants the tensor.
  [[nodiscard]] ir::Space space_to_be(ir::Value value) const;

  /// Whether expressions spell the scalar out, so that it needs no operation.
  [[nodiscard]] bool is_spelt_out(ir::Value scalar) const;
  [[nodiscard]] std::string symbol(ir::Value scalar) const;
  /// In prefix order.
  [[nodiscard]] Json expression(const ir::Expr& expr) const;

  const ir::Graph& graph;
  const ir::Usage usage;
  bool has_spaces = false;

 private:
  void visit(const ir::Block& block, std::size_t& bodies, std::size_t body);
  void spell(const ir::Expr& expr, JsonArray& into) const;

  std::unordered_map<const ir::Node*, std::size_t> places_;
  std::unordered_map<const ir::Node*, std::pair<const ir::Node*, std::size_t>> enclosures_;
  std::vector<const ir::Node*> makers_;
  std::vector<std::size_t> homes_;
  std::vector<bool> is_shared_;
  std::unordered_map<ir::Value, ir::Space> moved_to_;
};

/// Whether the node stands between bodies. Unlike the passes, the files keep scalars and their changes in a body.
bool is_between_bodies(const ir::Node& node);

}  // namespace tileprobe::graphs
