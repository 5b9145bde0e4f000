#include "passes/tasks/assign_memory_type.h"

#include <algorithm>

#include "ir/operation.h"
#include "ir/spelling.h"
#include "passes/bodies.h"
#include "passes/hardware.h"
#include "passes/tasks/tile_form.h"
#include "passes/value_map.h"

namespace tileprobe::passes {
namespace tasks {
namespace {

using ir::Block;
using ir::Graph;
using ir::Node;
using ir::Space;
using ir::Value;

bool is_l0_input(Space space) { return space == Space::l0a || space == Space::l0b; }

/// Where a vector core keeps the node's tiles.
Space vector_space(const Node& node) { return node.attributes.flag("streams") ? Space::global : Space::ub; }

class Placer {
 public:
  Placer(Graph& graph, const GmTensors& gm, const Chip& chip) : graph_(graph), gm_(gm), chip_(chip) {}

  Block run(Block body) {
    for (const Node& node : body) {
      for (const Value operand : node.operands) ++tiles_[operand].uses;
      for (const Value result : node.results) {
        tiles_[result].is_product = node.is("matmul");
        if (node.is("view")) tiles_[result].view_space = vector_space(node);
      }
    }
    std::for_each(body.rbegin(), body.rend(), [&](const Node& node) { note_wants(node); });
    done_.reserve(body.size());
    for (Node& node : body) place(std::move(node));
    return std::move(done_);
  }

 private:
  struct Tile {
    int uses = 0;
    bool is_product = false;
    std::optional<Space> view_space;  ///< Of a view, for a node that takes it anywhere.
    std::vector<Space> wanted;
    std::vector<Value> copies;  ///< One for each space that has it by now.
  };

  bool is_private_product(Value value) { return tiles_[value].is_product && tiles_[value].uses == 1; }

  bool is_fixpipe(const Node& node) {
    const ir::Attributes& attributes = node.attributes;
    return node.is("cast") && attributes.flag("fixpipe") && !attributes.has("round") && !attributes.has("overflow") &&
           is_private_product(node.operands[0]) && graph_.type(node.operands[0]).dtype == DType::f32 &&
           is_float(graph_.type(node.results[0]).dtype);
  }

  Space start_space(const Node& matmul) {
    ir::Type start = graph_.type(matmul.operands[2]);
    const ir::Type& result = graph_.type(matmul.results[0]);
    if (!result.admits(start.dtype, start.shape)) return Space::bias;
    start.space = Space::bias;
    const bool fits_table = bytes_on_chip(start) <= capacity(Space::bias, chip_);
    return fits_table && !is_private_product(matmul.operands[2]) ? Space::bias : Space::l0c;
  }

  /// For a node other than a view. Empty if any space serves.
  std::optional<Space> space_wanted(const Node& node, std::size_t operand) {
    if (node.is("matmul")) return operand == 0 ? Space::l0a : operand == 1 ? Space::l0b : start_space(node);
    if (is_fixpipe(node) || (node.is("assemble") && vector_space(node) == Space::ub)) return std::nullopt;
    return vector_space(node);
  }

  void want(Value value, std::optional<Space> space) {
    Tile& tile = tiles_[value];
    if (!space) space = tile.view_space;
    if (space && std::ranges::count(tile.wanted, *space) == 0) tile.wanted.push_back(*space);
  }

  static std::optional<Space> source_space(Space of_view) {
    return is_l0_input(of_view) ? std::optional(Space::l1) : std::nullopt;
  }

  void note_wants(const Node& node) {
    if (is_control(node)) return;
    if (!node.is("view")) {
      for (std::size_t i = 0; i < node.operands.size(); ++i) want(node.operands[i], space_wanted(node, i));
      return;
    }
    const Value result = node.results.front();
    if (tiles_[result].wanted.empty()) want(result, std::nullopt);
    for (const Space space : tiles_[result].wanted) want(node.operands.front(), source_space(space));
  }

  std::optional<Value> copy_in(Value value, Space space) {
    for (const Value copy : tiles_[value].copies) {
      if (graph_.type(copy).space == space) return copy;
    }
    return std::nullopt;
  }

  /// The tile in that space, moved there if need be. Empty means the space in which it is made.
  Value in_space(Value value, std::optional<Space> space, const Node& user) {
    if (gm_.has(value)) return value;
    const Tile& tile = tiles_[value];
    if (!space) return tile.view_space ? copy_in(value, *tile.view_space).value_or(value) : value;
    // A matmul overwrites what it starts from, so only the sole user of a product may find it in L0C.
    const bool needs_own_copy = *space == Space::l0c && !tile.view_space && !is_private_product(value);
    if (const auto copy = needs_own_copy ? std::nullopt : copy_in(value, *space)) return *copy;
    return add_view(value, whole_view(in_space(value, source_space(*space), user), *space, user, graph_));
  }

  Value add_view(Value original, Node view) {
    const Value source = view.operands.front(), result = view.results.front();
    const Space from = graph_.type(source).space, to = graph_.type(result).space;
    if (from != to) {
      view.attributes.set("asis", std::string(name(from)));
      view.attributes.set("tobe", std::string(name(to)));
    }
    tiles_[original].copies.push_back(result);
    done_.push_back(std::move(view));
    return result;
  }

  void place_view(const Node& view) {
    const Value original = view.results.front();
    for (Space space : tiles_[original].wanted) {
      if (gm_.is_load(view)) space = source_space(space).value_or(space);
      if (copy_in(original, space)) continue;
      Node copy = view;
      copy.operands.front() = in_space(view.operands.front(), source_space(space), view);
      if (!tiles_[original].copies.empty())
        copy.results.front() = graph_.add_value(graph_.type(original), graph_.values[original].name);
      graph_.values[copy.results.front()].type.space = space;
      add_view(original, std::move(copy));
    }
  }

  void place(Node node) {
    if (node.is("view")) return place_view(node);
    if (!is_control(node)) {
      const Space made = node.is("matmul") || is_fixpipe(node) ? Space::l0c : vector_space(node);
      std::vector<Value> operands;
      for (std::size_t i = 0; i < node.operands.size(); ++i)
        operands.push_back(in_space(node.operands[i], space_wanted(node, i), node));
      node.operands = std::move(operands);
      for (const Value result : node.results) {
        graph_.values[result].type.space = made;
        tiles_[result].copies = {result};
      }
    }
    done_.push_back(std::move(node));
  }

  Graph& graph_;
  const GmTensors& gm_;
  const Chip& chip_;
  ValueMap<Tile> tiles_;
  Block done_;
};

}  // namespace
}  // namespace tasks

ir::Graph assign_memory_type(ir::Graph graph, const Chip& chip) {
  const tasks::GmTensors gm(graph);
  rewrite_bodies(graph, [&](ir::Block body) {
    tasks::require_tile_form(body, graph, gm);
    return tasks::Placer(graph, gm, chip).run(std::move(body));
  });
  return graph;
}

}  // namespace tileprobe::passes
