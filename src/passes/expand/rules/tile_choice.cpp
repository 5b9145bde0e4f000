#include "passes/expand/rules/tile_choice.h"

#include <bit>

#include "passes/hardware.h"

namespace tileprobe::passes::expand {
namespace {

/// These calls need no vector tile, so the one in force was chosen for something else.
constexpr std::string_view kCubeCalls[] = {"matmul", "scaled_mm", "transposed_batchmatmul", "conv"};

/// The front end composes these of wider types and other shapes than the user chose the tile for.
constexpr std::string_view kWideningCalls[] = {"quant_mx", "normal"};

/// A tile of our own choice takes this part of UB, which leaves room for its neighbours in a task.
constexpr std::int64_t kShareOfUb = 3;

/// A dynamic axis is cut into tiles of at most this extent.
constexpr std::int64_t kLongestDynamicTile = 256;

Shape usable_hint(const Expansion& expansion, std::size_t rank) {
  const Node& node = expansion.node();
  const Exprs* hint = std::get_if<Exprs>(node.attributes.find("vec_tile"));
  if (hint == nullptr || hint->size() < rank) return {};
  if (std::ranges::count(kCubeCalls, expansion.graph.sites.call(node.site)) > 0) return {};
  Shape tile;
  for (const Expr& extent : std::span(*hint).first(rank)) tile.push_back(extent.constant().value_or(0));
  return std::ranges::all_of(tile, [](std::int64_t extent) { return extent > 0; }) ? tile : Shape{};
}

bool is_of_our_making(const Node& node, const ir::Graph& graph) {
  const std::string& call = graph.sites.call(node.site);
  const bool codes_fp4 = call == "cast" && !node.is("cast");
  const auto is_wide = [&](Value value) { return graph.type(value).dtype == DType::f64; };
  return node.attributes.has("implied") || codes_fp4 || std::ranges::count(kWideningCalls, call) > 0 ||
         std::ranges::any_of(node.operands, is_wide) || std::ranges::any_of(node.results, is_wide);
}

}  // namespace

Wish hinted(const Expansion& expansion, std::size_t rank, Shape other) {
  Shape hint = usable_hint(expansion, rank);
  return {hint.empty() ? std::move(other) : std::move(hint)};
}

Wish chosen(const Expansion& expansion, std::size_t rank, Shape other) {
  const bool is_firm = !usable_hint(expansion, rank).empty() && !is_of_our_making(expansion.node(), expansion.graph);
  return {hinted(expansion, rank, std::move(other)).tile, is_firm};
}

std::int64_t bytes_in_ub(DType dtype, const Shape& extents) {
  return bytes_on_chip({.dtype = dtype, .shape = extents, .space = ir::Space::ub});
}

Shape tile_for(Expansion& expansion, const Exprs& shape, const Wish& wish,
               const std::function<std::int64_t(const Shape&)>& bytes, std::optional<std::size_t> fixed) {
  const bool is_given = wish.tile.size() == shape.size();
  Shape tile;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t extent = shape[axis].constant().value_or(is_given ? wish.tile[axis] : kLongestDynamicTile);
    tile.push_back(std::max<std::int64_t>(is_given ? std::min(wish.tile[axis], extent) : extent, 1));
  }
  const std::int64_t room = capacity(ir::Space::ub, expansion.chip);
  expansion.streams = false;
  if (is_given && (wish.is_firm || bytes(tile) <= room)) return tile;
  for (std::size_t axis = 0; axis < tile.size(); ++axis) {
    while (axis != fixed && tile[axis] > 1 && bytes(tile) > room / kShareOfUb)
      tile[axis] = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(tile[axis] - 1)));
  }
  expansion.streams = bytes(tile) > room;
  return tile;
}

}  // namespace tileprobe::passes::expand
