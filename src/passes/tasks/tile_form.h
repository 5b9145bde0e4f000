#pragma once

// What the passes of this folder know of the graph that ExpandFunction leaves: GM tensors, and tiles.

#include <string>
#include <vector>

#include "ir/graph.h"

namespace tileprobe::passes::tasks {

/// The parameters, and the results of `declare` and `alias`. Every other tensor is a tile.
class GmTensors {
 public:
  explicit GmTensors(const ir::Graph& graph);

  [[nodiscard]] bool has(ir::Value value) const { return value < owners_.size() && owners_[value] != kNone; }
  /// The tensor whose memory it is.
  [[nodiscard]] ir::Value owner(ir::Value tensor) const { return owners_[tensor]; }
  [[nodiscard]] bool is_load(const ir::Node& node) const { return node.is("view") && has(node.operands.front()); }

  /// Appends the declaration of a tensor that can hold the tile.
  ir::Value declare_for(ir::Value tile, Site site, ir::Graph& graph, ir::Block& into);

 private:
  static constexpr ir::Value kNone = UINT32_MAX;

  void add(ir::Value tensor, ir::Value owner);

  std::vector<ir::Value> owners_;
};

/// Refuses a body that works on whole tensors, or on the tiles of another body.
void require_tile_form(const ir::Block& body, const ir::Graph& graph, const GmTensors& gm);

/// A `view` of all of a tile, which lies in `space`, for the sake of `user`.
ir::Node whole_view(ir::Value tile, ir::Space space, const ir::Node& user, ir::Graph& graph);

/// "`add` at kernel.py:12"
std::string describe(const ir::Node& node, const ir::Graph& graph);

}  // namespace tileprobe::passes::tasks
