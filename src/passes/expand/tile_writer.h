#pragma once

#include <functional>
#include <optional>

#include "machine/chip.h"
#include "passes/expand/known_scalars.h"
#include "passes/expand/valid_shapes.h"

namespace tileprobe::passes::expand {

/// The box of one tile within a tensor.
struct Part {
  Exprs offsets;
  Shape extents;
};

/// Where a tensor of the Tensor Graph is found: in a box of a GM tensor, or nowhere if it is a constant.
struct Window : Extents {
  DType dtype = DType::f32;
  Value memory = 0;
  Exprs offsets;
  bool is_whole = false;              ///< `memory` has just this shape and this valid shape.
  bool is_plain = false;              ///< All of `memory` is always valid.
  Site site = kNoSite;                ///< Of the `view` or the `full` that its loads come from.
  Shape tile;                         ///< That in which it was written, if known.
  Shape last_tile;                    ///< That of the latest writes.
  double written = 0;                 ///< The elements of those.
  std::optional<ir::Attribute> fill;  ///< The value of a constant, which has no `memory`.

  [[nodiscard]] std::size_t rank() const { return shape.size(); }
};

/// Appends nodes to a graph of tiles, on behalf of one node of the Tensor Graph at a time.
class TileWriter {
 public:
  /// A writer that `only_counts` visits no tile.
  TileWriter(ir::Graph& graph, const Chip& chip, bool only_counts);

  ir::Graph& graph;
  const Chip& chip;
  KnownScalars scalars;

  /// The node that is being expanded. New nodes take its site and its hints.
  [[nodiscard]] const Node& node() const { return node_; }
  void begin(Node node);
  /// Refuses the node, with its line.
  [[noreturn]] void refuse_node(std::string_view cause) const;

  void append(Node made) { block_->push_back(std::move(made)); }
  /// Fills an inner block.
  void write_into(ir::Block& block, const std::function<void()>& write);
  Node make(std::string_view operation, std::vector<Value> operands, Attributes attributes);
  /// Gives the first result, if there is one.
  Value emit(std::string_view operation, std::vector<Value> operands, Attributes attributes = {});
  /// The node's own operation, on tiles and with some attributes changed.
  std::vector<Value> emit_own(std::vector<Value> operands, const Attributes& changes = {});

  /// A constant or a scalar that equals the expression.
  Expr named(const Expr& expr);
  /// The same, clamped to lie between 0 and the extent.
  Expr within(const Expr& expr, const Expr& extent);
  Exprs within(Exprs valid, const Exprs& shape);

  /// A GM tensor, which takes over the number of a value if one is given.
  Window declare(DType dtype, const Extents& extents, std::optional<Value> value = {});
  /// The memory of a whole window in another shape.
  Window alias(const Window& source, const Extents& extents, std::optional<Value> value = {});

  /// As an attribute, which the operation clamps.
  [[nodiscard]] Exprs valid_of(const Window& window, const Part& part) const;
  Value load(const Window& window, const Part& part);
  void store(const Window& window, const Exprs& offsets, Value tile, bool is_atomic = false);

  /// Visits the tiles of a shape in row-major order. An axis of dynamic extent becomes a loop. Each visit makes `work`
  /// tile ops, and too many of those are refused.
  void for_each_tile(const Exprs& shape, const Shape& tile, std::int64_t work,
                     const std::function<void(const Part&)>& visit);
  /// Says which tile the next nodes work on.
  void move_to(const Exprs& offsets);

  /// Whether the computing nodes of the present node stay in GM.
  bool streams = false;

 private:
  void visit_tiles(const Exprs& shape, const Shape& tile, Part& part, std::size_t axis,
                   const std::function<void(const Part&)>& visit);
  Window add_memory(Node made, const Extents& extents, std::optional<Value> value);

  bool only_counts_;
  double tile_ops_ = 0;
  std::size_t nodes_ = 0;
  ir::Block* block_;
  Node node_;
  Attributes hints_;
};

}  // namespace tileprobe::passes::expand
