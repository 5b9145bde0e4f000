#pragma once

#include <functional>
#include <unordered_map>

#include "diagnose/graph/outline.h"
#include "ir/graph.h"

namespace tileprobe::retrial {

/// Names the nodes and values of a graph by their place in the source. An edit of the text changes all nodes of one
/// name: in each copy of an unrolled loop, in each call of a helper, and in each capture of the kernel.
class Spelling {
 public:
  /// Gives the value of some name that was defined last, if any was.
  using Latest = std::function<std::optional<ir::Value>(const std::string&)>;
  /// Changes `node`, a copy of `original`. It says whether it did.
  using Change = std::function<bool(const Spelling&, const Latest&, const ir::Node& original, ir::Node& node)>;

  explicit Spelling(const ir::Graph& of);

  const ir::Graph& graph;

  [[nodiscard]] const std::string& name_of(const ir::Node& node) const { return node_names_.at(&node); }
  [[nodiscard]] const std::string& name_of(ir::Value value) const { return value_names_[source_of(value)]; }
  /// The value that a variable was bound to, if it still holds that.
  [[nodiscard]] ir::Value source_of(ir::Value value) const { return sources_[value]; }
  /// Null for a parameter.
  [[nodiscard]] const ir::Node* definer(ir::Value value) const { return definers_[source_of(value)]; }
  /// How often it is an operand.
  [[nodiscard]] int uses_of(ir::Value value) const { return uses_[source_of(value)]; }
  [[nodiscard]] const std::vector<Location>& lines_of(const ir::Node& node) const {
    return graph.sites.lines(node.site);
  }

  /// The graph under a change, with the types that follow from it. Empty if those do not fit, or nothing changes.
  [[nodiscard]] std::optional<ir::Graph> with(const Change& change) const;

 private:
  /// An accumulator that is assigned another shape becomes a new value. Gives the old one, if a change makes it fit
  /// again.
  [[nodiscard]] std::optional<ir::Value> outgrown_by(const ir::Node& move, const ir::Graph& changed,
                                                     const GraphOutline& outline) const;

  std::unordered_map<const ir::Node*, std::string> node_names_;
  std::vector<std::string> value_names_;
  std::vector<ir::Value> sources_;
  std::vector<const ir::Node*> definers_;
  std::vector<int> uses_;
};

}  // namespace tileprobe::retrial
