#pragma once

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "passes/expand/tile_writer.h"

namespace tileprobe::passes::expand {

/// What must be known of a graph before its first node is expanded.
struct Foresight {
  explicit Foresight(const ir::Graph& graph);

  /// Tensors whose memory a `move` writes: parameters, and those that have or are an alias. It replaces any other.
  std::unordered_set<Value> written_through;
  std::unordered_set<Value> changing_scalars;
  /// For a tensor with dynamic axes, those that replace it. Its memory must have room for each.
  std::unordered_multimap<Value, Value> moved_into;
  /// For each tensor, a bit for each axis whose valid extent changes. An expansion adds what it finds.
  std::vector<std::uint32_t> changing_axes;
};

/// One walk over a Tensor Graph, which keeps track of where each of its tensors is.
class Expansion : public TileWriter {
 public:
  Expansion(ir::Graph& graph, const Chip& chip, Foresight& foresight, bool only_counts);

  void expand_body(const ir::Block& body);
  /// Whether the walk has added to the foresight, so that what it wrote is not to be trusted.
  [[nodiscard]] bool has_learnt() const { return has_learnt_; }

  /// An operand of the present node.
  Window operand(std::size_t index = 0);
  /// The shape and the valid shape of its results.
  Extents result_extents();
  /// A new GM tensor for a result.
  Window result(std::size_t index = 0);
  /// Says where a result is, if it has no memory of its own.
  void define(Window window, std::size_t index = 0);
  /// Remembers in which tiles a GM tensor is written, once half of it has been written in them.
  void note_tile(const Window& window, const Shape& tile, const Exprs& written);
  void note_tile(const Window& window, const Shape& tile) { note_tile(window, tile, window.shape); }

  [[nodiscard]] bool is_written_through(Value value) const { return foresight_.written_through.contains(value); }
  /// Of operand 0. The control CPU is told at the end of the body.
  void change_valid(const Exprs& valid);
  /// Tells it now.
  void settle_valid_shapes();
  /// The present node's result is a scalar with this value.
  void give_scalar(const Expr& value);

 private:
  struct Home {
    Window window;
    std::size_t block = 0;
  };

  void expand_block(const ir::Block& block);
  void expand_control_flow(const Node& source);
  void end_body();
  Node with_plain_scalars(const Node& source);
  Window& window_of(Value value);
  Expr ask(std::string_view size, Value tensor, std::size_t axis, const Expr& limit);

  Foresight& foresight_;
  bool has_learnt_ = false;
  std::unordered_map<Value, Home> homes_;      // As they were defined.
  std::unordered_map<Value, Window> in_body_;  // As they are now.
  std::map<Value, Node> unsettled_;            // Their `set_valid`.
  std::vector<bool> is_open_;                  // By block.
  std::size_t block_ = 0;
};

}  // namespace tileprobe::passes::expand
