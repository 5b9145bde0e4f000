#pragma once

// The pieces from which tasks are put together.

#include "machine/chip.h"
#include "passes/tasks/gm_order.h"
#include "passes/value_map.h"

namespace tileprobe::passes::tasks {

/// What is never cut: one node, or a chain of matmuls over K with its `fixpipe` cast. It includes the cheap nodes that
/// feed it, such as loads, views and constants, which each unit may run again for itself.
struct Unit {
  struct Input {
    std::size_t unit = 0;
    ir::Value tile = 0;
    bool changes_space = false;  ///< So it has to go through GM.
  };

  std::vector<std::size_t> members;  ///< Places in the body, without the cheap nodes.
  std::vector<Input> inputs;
  std::vector<const GmOrder::Access*> accesses;
  bool is_cube = false;
  bool is_store = false;
  bool stores_product = false;  ///< A cube core can do it, if it has made the product.
};

/// A body without its control nodes, as units. Their order is one in which they may run.
class Units {
 public:
  /// Moves the control nodes to `control`, and declares there what it needs.
  Units(ir::Block body, ir::Block& control, ir::Graph& graph, GmTensors& gm, const Chip& chip);
  Units(const Units&) = delete;

  [[nodiscard]] const std::vector<Unit>& all() const { return units_; }
  [[nodiscard]] const GmOrder& order() const { return *order_; }
  [[nodiscard]] const ir::Node& node(std::size_t place) const { return body_[place]; }
  /// Null for a GM tensor, and for a tile that a unit's member makes.
  [[nodiscard]] const ir::Node* cheap_maker(ir::Value value) const;

 private:
  struct Facts {
    bool is_cheap = false;
    std::optional<std::size_t> continued_by;  ///< The next member of its chain.
    std::size_t latest = 0;                   ///< The place of the last unit that runs it.
    std::size_t unit = 0;
  };

  void classify();
  [[nodiscard]] std::vector<std::size_t> overwritten_loads() const;
  void copy_aside(std::span<const std::size_t> loads, ir::Block& control);
  void gather(Unit& unit, std::size_t place) const;
  void form_units();

  ir::Graph& graph_;
  GmTensors& gm_;
  const Chip& chip_;
  ir::Block body_;
  ValueMap<std::size_t> makers_;
  std::vector<Facts> facts_;
  std::optional<GmOrder> order_;
  std::vector<Unit> units_;
};

}  // namespace tileprobe::passes::tasks
