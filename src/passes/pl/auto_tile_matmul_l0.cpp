#include "passes/pl/auto_tile_matmul_l0.h"

#include <utility>

#include "passes/hardware.h"

namespace tileprobe::passes {
namespace {

constexpr std::int64_t kDepthGroup = 16;

/// The axis of an operand along which it is summed.
std::size_t depth_axis(const ir::Node& product, std::size_t operand) {
  return product.attributes.flag(operand == 0 ? "a_trans" : "b_trans") ? operand : 1 - operand;
}

/// The K of a piece. 0 if the product fits, or no cut along K could make it.
std::int64_t piece_depth(const ir::Node& product, const ir::Graph& graph, const Chip& chip) {
  const ir::Type& result = graph.type(product.results.front());
  const bool is_accumulator = result.dtype == DType::f32 || result.dtype == DType::i32;
  if (result.shape.size() != 2 || !is_accumulator || product.attributes.has("split_k")) return 0;
  const std::int64_t depth = graph.type(product.operands[0]).shape[depth_axis(product, 0)];
  std::int64_t most = depth;
  for (const std::size_t side : {0, 1}) {
    const std::int64_t slice_bits = result.shape[side] * bits(graph.type(product.operands[side]).dtype);
    if (slice_bits > 0)
      most = std::min(most, 8 * capacity(side == 0 ? ir::Space::l0a : ir::Space::l0b, chip) / slice_bits);
  }
  return most == depth ? 0 : most / kDepthGroup * kDepthGroup;
}

/// Appends the product of one piece of K, which starts from `start` if that is not empty.
ir::Value add_piece(const ir::Node& product, const ir::Expr& first, std::int64_t depth,
                    std::span<const ir::Value> start, ir::Graph& graph, ir::Block& into) {
  std::vector<ir::Value> operands;
  for (const std::size_t side : {0, 1}) {
    const Shape whole = graph.type(product.operands[side]).shape;
    ir::Exprs shape(whole.begin(), whole.end()), offsets(2);
    shape[depth_axis(product, side)] = depth;
    offsets[depth_axis(product, side)] = first;
    into.push_back(
        graph.make("view", {product.operands[side]}, {{"shape", shape}, {"offsets", offsets}}, product.site));
    operands.push_back(into.back().results.front());
    graph.values[operands.back()].type.space = side == 0 ? ir::Space::l0a : ir::Space::l0b;
  }
  operands.insert(operands.end(), start.begin(), start.end());
  const ir::Value sum =
      into.emplace_back(graph.make("matmul", std::move(operands), product.attributes, product.site)).results.front();
  graph.values[sum].type.space = ir::Space::l0c;
  return sum;
}

void add_pieces(const ir::Node& product, std::int64_t depth, ir::Graph& graph, ir::Block& into) {
  const std::int64_t all = graph.type(product.operands[0]).shape[depth_axis(product, 0)];
  const ir::Value sum = add_piece(product, 0, depth, std::span(product.operands).subspan(2), graph, into);
  ir::Node loop = graph.make("loop", {}, {{"start", depth}, {"stop", all}, {"step", depth}}, product.site);
  graph.values[loop.results.front()].name = 'k';
  ir::Block body;
  const ir::Value more = add_piece(product, ir::Expr::symbol(loop.results.front()), depth, {&sum, 1}, graph, body);
  body.push_back(graph.make("move", {sum, more}, {}, product.site));
  loop.blocks = {std::move(body)};
  into.push_back(std::move(loop));
  into.emplace_back(graph.make("bind", {sum}, {}, product.site)).results = product.results;
}

void tile_products_in(ir::Block& block, ir::Graph& graph, const Chip& chip) {
  for (ir::Node& node : std::exchange(block, {})) {
    for (ir::Block& inner : node.blocks) tile_products_in(inner, graph, chip);
    if (const std::int64_t depth = node.is("matmul") ? piece_depth(node, graph, chip) : 0; depth > 0) {
      add_pieces(node, depth, graph, block);
    } else {
      block.push_back(std::move(node));
    }
  }
}

}  // namespace

ir::Graph auto_tile_matmul_l0(ir::Graph graph, const Chip& chip) {
  tile_products_in(graph.body, graph, chip);
  return graph;
}

}  // namespace tileprobe::passes
