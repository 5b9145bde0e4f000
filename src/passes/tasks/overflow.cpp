#include "passes/tasks/overflow.h"

#include <algorithm>
#include <bit>
#include <cctype>

#include "base/error.h"
#include "ir/operation.h"
#include "ir/spelling.h"
#include "passes/does_not_fit.h"
#include "passes/hardware.h"
#include "passes/tasks/tile_form.h"
#include "tensor/layout.h"

namespace tileprobe::passes::tasks {
namespace {

using ir::Space;

/// The power of two below it.
std::int64_t next_smaller(std::int64_t extent) {
  return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(extent - 1)));
}

/// The tile shape in force, or else the shape of the node's largest tile.
Shape vec_tile_of(const Overflow& overflow) {
  if (overflow.node.attributes.has("vec_tile")) return overflow.node.attributes.integers("vec_tile");
  return std::ranges::max(overflow.tiles, {}, bytes_on_chip).shape;
}

Shape cut_to(Shape shape, const Shape& tile) {
  for (std::size_t axis = 0; axis < std::min(shape.size(), tile.size()); ++axis)
    shape[axis] = std::min(shape[axis], tile[axis]);
  return shape;
}

/// It leans to the safe side: it counts on no reuse, and takes a permuted tile to shrink as its source does.
bool fits_ub(const Overflow& overflow, const Shape& tile, const Chip& chip) {
  std::int64_t bytes = 0, most = 0;
  for (const ir::Type& type : overflow.tiles) most = std::max(most, count_of(cut_to(type.shape, tile)));
  for (ir::Type type : overflow.tiles) {
    type.shape = overflow.node.operation->spread == ir::Spread::elementwise
                     ? cut_to(type.shape, tile)
                     : Shape{std::min(most, count_of(type.shape))};
    bytes += bytes_on_chip(type);
  }
  return bytes <= capacity(Space::ub, chip);
}

std::string advice_for_vector(std::span<const Overflow> overflows, const Chip& chip) {
  const Shape given = vec_tile_of(overflows.front());
  Shape tile = given;
  for (const Overflow& overflow : overflows) {
    if (overflow.space != Space::ub || vec_tile_of(overflow) != given) continue;
    // From the first axis on, so that rows stay whole and aligned.
    for (std::size_t axis = 0; axis < tile.size(); ++axis) {
      while (tile[axis] > 1 && !fits_ub(overflow, tile, chip)) tile[axis] = next_smaller(tile[axis]);
    }
  }
  const std::string list = to_string(tile);
  return fmt::format("set_vec_tile_shapes({})", list.substr(1, list.size() - 2));
}

std::string advice_for_cube(std::span<const Overflow> overflows, const ir::Graph& graph, const Chip& chip) {
  constexpr std::int64_t kLeast = 2 * kFractalRows;  // Whole fractals of every type.
  const auto tile_hint = [](const Overflow& overflow) {
    const ir::Attributes& attributes = overflow.node.attributes;
    return attributes.has("cube_tile") ? attributes.integers("cube_tile") : Shape{};
  };
  std::int64_t m = kFractalRows, k = kLeast, n = kLeast;
  std::vector<const ir::Node*> matmuls;
  for (const Overflow& overflow : overflows) {
    const ir::Node& node = overflow.node;
    if (!node.is("matmul") || tile_hint(overflow) != tile_hint(overflows.front())) continue;
    const Shape &a = graph.type(node.operands[0]).shape, &c = graph.type(node.results[0]).shape;
    m = std::max(m, round_up(c.end()[-2], kFractalRows));
    k = std::max(k, round_up(a.end()[node.attributes.flag("a_trans") ? -2 : -1], kLeast));
    n = std::max(n, round_up(c.back(), kLeast));
    matmuls.push_back(&node);
  }
  const auto shrink = [&](DType dtype, Space space, std::int64_t& rows, std::int64_t& columns) {
    while (bytes_on_chip({.dtype = dtype, .shape = {rows, columns}, .space = space}) > capacity(space, chip)) {
      std::int64_t& longer = rows >= columns ? rows : columns;
      longer = next_smaller(longer);
    }
  };
  for (const ir::Node* node : matmuls) {
    std::int64_t one = 1;
    const auto dtype = [&](ir::Value value) { return graph.type(value).dtype; };
    if (node->operands.size() > 2 && graph.type(node->operands[2]).space == Space::bias)
      shrink(dtype(node->operands[2]), Space::bias, one, graph.type(node->operands[2]).shape.back() == 1 ? m : n);
    shrink(dtype(node->results[0]), Space::l0c, m, n);
    shrink(dtype(node->operands[0]), Space::l0a, m, k);
    shrink(dtype(node->operands[1]), Space::l0b, k, n);
  }
  return fmt::format("set_cube_tile_shapes([{0}, {0}], [{1}, {1}], [{2}, {2}])", m, k, n);
}

}  // namespace

void refuse_overflows(std::span<const Overflow> overflows, const ir::Graph& graph, const Chip& chip) {
  const Overflow& first = overflows.front();
  std::string space(name(first.space));
  std::ranges::transform(space, space.begin(), [](unsigned char letter) { return std::toupper(letter); });
  throw DoesNotFit(fmt::format(
      "{} needs {} bytes of {} for its tiles, and a core of {} has {}: `{}` would fit", describe(first.node, graph),
      first.bytes, first.space == Space::bias ? "the bias table" : space, chip.name, capacity(first.space, chip),
      first.node.is("matmul") ? advice_for_cube(overflows, graph, chip) : advice_for_vector(overflows, chip)));
}

}  // namespace tileprobe::passes::tasks
