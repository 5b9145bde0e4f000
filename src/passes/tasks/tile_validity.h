#pragma once

#include "passes/tasks/tile_form.h"
#include "passes/value_map.h"

namespace tileprobe::passes::tasks {

/// The valid shape that the interpreter gives each tile of one body, as expressions over the body's scalars. Each
/// extent lies between 0 and the tile's.
class TileValidity {
 public:
  TileValidity(ir::Graph& graph, const GmTensors& gm) : graph_(graph), gm_(gm) {}

  /// Nodes must come in the order of the text.
  void learn(const ir::Node& node);
  const ir::Exprs& of(ir::Value tensor);

  /// The expressions may use new scalars. Appends the control nodes of those that `users` has come to use.
  void define_scalars(const ir::Block& users, ir::Block& into);

 private:
  ir::Exprs of_results(const ir::Node& node);

  ir::Graph& graph_;
  const GmTensors& gm_;
  ValueMap<ir::Exprs> known_;
  ir::Block scalars_;
};

}  // namespace tileprobe::passes::tasks
