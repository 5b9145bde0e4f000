#include "passes/expand/merge_view_assemble.h"

#include <ranges>
#include <unordered_map>

#include "ir/operation.h"
#include "passes/bodies.h"
#include "passes/expand/stored_tiles.h"
#include "passes/expand/valid_shapes.h"
#include "passes/expand/value_kinds.h"
#include "passes/tensor/node_keys.h"
#include "passes/tensor/remove_dead_op.h"
#include "passes/tensor/value_lives.h"
#include "passes/value_map.h"

namespace tileprobe::passes {
namespace expand {
namespace {

/// In one form, so that equal valid shapes are mostly equal expressions.
Expr clamped_to(const Expr& valid, const Expr& extent) {
  const bool is_clamped = valid.kind() == Expr::Kind::max && valid.right() == Expr(0) &&
                          valid.left().kind() == Expr::Kind::min && valid.left().right() == extent;
  return is_clamped ? valid : most(least(valid, extent), 0);
}

class BodyMerger {
 public:
  BodyMerger(const ir::Graph& graph, const std::vector<ValueKind>& kinds, const std::vector<Value>& owners)
      : graph_(graph), kinds_(kinds), owners_(owners) {}

  ir::Block merge(ir::Block body) {
    for (const Node& node : std::views::reverse(body)) {
      const bool feeds_pinned = node.is("view") && pinned_.contains(node.results.front());
      if (node.is("matmul") || node.attributes.flag("streams") || feeds_pinned)
        pinned_.insert(node.operands.begin(), node.operands.end());
    }
    done_.reserve(body.size());
    for (Node& node : body) add(std::move(node));
    return std::move(done_);
  }

 private:
  struct Tile {
    std::size_t maker;  // In `done_`.
    std::optional<Exprs> valid;
    std::int64_t version = 0;  // Of the memory that it was loaded from.
  };
  struct Memory {
    StoredTiles stored;
    std::int64_t version = 0;
  };

  [[nodiscard]] bool is_tile(Value value) const { return kinds_[value] == ValueKind::tile; }
  [[nodiscard]] const Shape& shape_of(Value value) const { return graph_.type(value).shape; }
  Memory& memory_of(Value tensor) { return memories_[owners_[tensor]]; }

  void add(Node node) {
    for (Value& operand : node.operands) {
      if (const auto other = stand_ins_.find(operand); other != stand_ins_.end()) operand = other->second;
    }
    if (node.is("declare")) memory_of(node.results.front()) = {StoredTiles(true)};
    if (node.operation->writes_operand) note_write(node);
    if (is_control(node) || node.results.empty()) return done_.push_back(std::move(node));

    const Value result = node.results.front();
    const std::optional<Exprs> valid = valid_of(node);
    if ((node.is("view") || node.is("full")) && valid && !pinned_.contains(result)) {
      if (const auto same = merged(node, *valid)) return void(stand_ins_[result] = *same);
    }
    for (const Value tile : node.results) tiles_[tile] = {done_.size(), valid, version_read_by(node)};
    done_.push_back(std::move(node));
  }

  std::int64_t version_read_by(const Node& node) {
    return node.is("view") && !is_tile(node.operands.front()) ? memory_of(node.operands.front()).version : 0;
  }

  void note_write(const Node& write) {
    Memory& memory = memory_of(write.operands.front());
    ++memory.version;
    if (!write.is("assemble") || !tiles_.contains(write.operands.back())) return memory.stored.forget();
    const Value tile = write.operands.back();
    const bool is_kept = !write.attributes.flag("atomic") && !maker_of(tile).attributes.flag("streams");
    memory.stored.add(write.operands.front(), write.attributes.exprs("offsets"), shape_of(tile),
                      is_kept ? std::optional(tile) : std::nullopt);
  }

  [[nodiscard]] const Node& maker_of(Value tile) const { return done_[tiles_.at(tile).maker]; }

  /// Empty if it depends on what only the control CPU knows.
  [[nodiscard]] std::optional<Exprs> valid_of(const Node& node) const {
    std::vector<Extents> operands;
    for (const Value operand : node.operands) {
      const Exprs shape = exprs_of(shape_of(operand));
      const auto tile = tiles_.find(operand);
      const bool is_known =
          tile != tiles_.end() ? tile->second.valid.has_value() : kinds_[operand] == ValueKind::plain_memory;
      const bool is_needless = (node.attributes.has("valid") || node.is("gather")) && operands.empty();
      if (!is_known && !is_needless) return std::nullopt;
      operands.push_back({shape, tile != tiles_.end() ? tile->second.valid.value_or(shape) : shape});
    }
    const Exprs shape = exprs_of(shape_of(node.results.front()));
    Exprs valid = valid_shape_of(node, operands, shape);
    std::ranges::transform(valid, shape, valid.begin(), clamped_to);
    return valid;
  }

  /// Whether the valid box of a tile is known to reach as far as that of a view of it.
  [[nodiscard]] bool covers(Value tile, const Shape& offsets, const Exprs& valid) const {
    const std::optional<Exprs>& own = tiles_.at(tile).valid;
    for (std::size_t axis = 0; own && axis < valid.size(); ++axis) {
      const auto have = (*own)[axis].constant(), need = valid[axis].constant();
      const bool reaches = have == shape_of(tile)[axis] || (have && need && offsets[axis] + *need <= *have);
      if (!reaches && (offsets[axis] != 0 || (*own)[axis] != valid[axis])) return false;
    }
    return own.has_value();
  }

  /// Rewrites a view or a constant, or gives a tile that is the same.
  std::optional<Value> merged(Node& node, const Exprs& valid) {
    if (node.is("view")) {
      if (!is_tile(node.operands.front())) forward(node, valid);
      if (const auto source = tiles_.find(node.operands.front()); source != tiles_.end()) {
        const Exprs& offsets = node.attributes.exprs("offsets");
        if (offsets == Exprs(offsets.size()) && shape_of(source->first) == shape_of(node.results.front()) &&
            source->second.valid == valid)
          return source->first;
        skip_inner_view(node, valid);
      }
    }
    std::string key = computation_key(node);
    append_key(key, version_read_by(node));
    const auto [first, is_new] = made_.try_emplace(std::move(key), node.results.front());
    return is_new ? std::nullopt : std::optional(first->second);
  }

  static void redirect(Node& view, Value source, Exprs offsets, const Exprs& valid) {
    view.operands = {source};
    view.attributes.set("offsets", std::move(offsets));
    if (!view.attributes.has("valid")) view.attributes.set("valid", valid);
  }

  void forward(Node& load, const Exprs& valid) {
    const Value tensor = load.operands.front();
    const Shape& shape = shape_of(load.results.front());
    const auto found = memory_of(tensor).stored.find(tensor, load.attributes.exprs("offsets"), shape);
    if (!found || (!found->is_alone && !covers(found->tile, found->offsets, valid))) return;
    // What the cube makes reaches a vector core through GM anyway, where each may load just its own part.
    const Node& maker = maker_of(found->tile);
    if (shape != shape_of(found->tile) && (maker.is("matmul") || maker.attributes.flag("fixpipe"))) return;
    redirect(load, found->tile, exprs_of(found->offsets), valid);
  }

  void skip_inner_view(Node& view, const Exprs& valid) {
    const Value tile = view.operands.front();
    const Node& inner = maker_of(tile);
    if (!inner.is("view") || pinned_.contains(tile) || version_read_by(inner) != tiles_.at(tile).version) return;
    const Shape offsets = view.attributes.integers("offsets"), &shape = shape_of(view.results.front());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (offsets[axis] < 0 || offsets[axis] > shape_of(tile)[axis] - shape[axis]) return;
    }
    if (covers(tile, offsets, valid))
      redirect(view, inner.operands.front(), sum_of(inner.attributes.exprs("offsets"), exprs_of(offsets)), valid);
  }

  const ir::Graph& graph_;
  const std::vector<ValueKind>& kinds_;
  const std::vector<Value>& owners_;
  ir::Block done_;
  ValueSet pinned_;  // Views that stay as they are.
  ValueMap<Value> stand_ins_;
  ValueMap<Tile> tiles_;
  std::unordered_map<Value, Memory> memories_;   // By owner.
  std::unordered_map<std::string, Value> made_;  // Views and constants, by key.
};

}  // namespace
}  // namespace expand

ir::Graph merge_view_assemble(ir::Graph graph, const Chip& chip) {
  const std::vector<expand::ValueKind> kinds = expand::value_kinds(graph);
  const std::vector<ir::Value> owners = memory_owners(graph);
  rewrite_bodies(graph,
                 [&](ir::Block body) { return expand::BodyMerger(graph, kinds, owners).merge(std::move(body)); });
  return remove_dead_op(std::move(graph), chip);
}

}  // namespace tileprobe::passes
