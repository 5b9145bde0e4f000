#include "passes/expand/rules/cut.h"

namespace tileprobe::passes::expand {
namespace {

/// A part of a tensor of 4-bit elements must start on a whole byte.
void align_to_bytes(const Side& side, const Exprs& grid, Shape& tile) {
  if (bits(side.window.dtype) >= 8 || side.mapping.empty()) return;
  const auto is_odd = [](std::int64_t extent) { return extent % 2 != 0; };
  const bool has_odd_rows = is_odd(side.window.shape.back().constant().value_or(0));
  for (const Follow& follow : side.mapping) {
    if (!follow.axis || (!has_odd_rows && &follow != &side.mapping.back())) continue;
    std::int64_t& extent = tile[*follow.axis];
    if (is_odd(extent * follow.scale) && grid[*follow.axis] != Expr(extent)) ++extent;
  }
}

}  // namespace

Mapping alike(std::size_t rank, std::optional<std::size_t> whole) {
  Mapping mapping(rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (axis != whole) mapping[axis].axis = axis;
  }
  return mapping;
}

Mapping broadcasting(const Window& window, const Exprs& grid) {
  Mapping mapping(window.rank());
  const std::size_t added = grid.size() - window.rank();
  for (std::size_t axis = 0; axis < window.rank(); ++axis) {
    if (window.shape[axis] == grid[added + axis]) mapping[axis].axis = added + axis;
  }
  return mapping;
}

Part Side::part(const Part& tile) const {
  Part own{Exprs(mapping.size()), Shape(mapping.size())};
  for (std::size_t axis = 0; axis < mapping.size(); ++axis) {
    const auto& [followed, scale] = mapping[axis];
    const auto extent = window.shape[axis].constant();
    own.extents[axis] = followed ? tile.extents[*followed] * scale : extent.value_or(0);
    if (!followed) continue;
    own.offsets[axis] = tile.offsets[*followed] * scale;
    if (const auto offset = own.offsets[axis].constant(); offset && extent)
      own.extents[axis] = std::clamp<std::int64_t>(*extent - *offset, 0, own.extents[axis]);
  }
  return own;
}

Shape Cut::run(const Wish& wish, const Make& make) const {
  const auto for_each_side = [&](const auto& visit) {
    std::ranges::for_each(operands, visit);
    std::ranges::for_each(results, visit);
  };
  for_each_side([&](const Side& side) {
    for (std::size_t axis = 0; axis < side.mapping.size(); ++axis) {
      if (!side.mapping[axis].axis && !side.window.shape[axis].constant())
        expansion.refuse_node("needs all of a dynamic axis at once: cut a static piece with `view` first");
    }
  });
  Shape tile = tile_for(expansion, grid, wish, [&](const Shape& extents) {
    std::int64_t bytes = 0;
    for_each_side([&](const Side& side) {
      bytes += bytes_in_ub(side.window.dtype, side.part({Exprs(grid.size()), extents}).extents);
    });
    return bytes;
  });
  for_each_side([&](const Side& side) { align_to_bytes(side, grid, tile); });
  for (const Side& result : results)
    expansion.note_tile(result.window, result.part({Exprs(grid.size()), tile}).extents);

  expansion.for_each_tile(grid, tile, 1, [&](const Part& part) {
    if (!results.empty() && is_empty(expansion.valid_of(results[0].window, results[0].part(part)))) return;
    const std::vector<Value> tiles = make ? make(part) : expansion.emit_own(load_all(part));
    for (std::size_t i = 0; i < results.size(); ++i)
      expansion.store(results[i].window, results[i].part(part).offsets, tiles[i]);
  });
  return tile;
}

Value Cut::load(std::size_t operand, const Part& tile) const {
  return expansion.load(operands[operand].window, operands[operand].part(tile));
}

std::vector<Value> Cut::load_all(const Part& tile) const {
  std::vector<Value> tiles;
  for (std::size_t i = 0; i < operands.size(); ++i) tiles.push_back(load(i, tile));
  return tiles;
}

Attributes Cut::result_box(const Part& tile) const {
  const Part part = results[0].part(tile);
  return {{"shape", exprs_of(part.extents)}, {"valid", expansion.valid_of(results[0].window, part)}};
}

/// It goes by the tiles in which the source was written, so that they can be handed on without it.
void copy_window(Expansion& expansion, const Window& to, const Exprs& offsets, const Window& from, bool adds) {
  const Wish wish =
      from.tile.empty() && expansion.node().is("clone") ? hinted(expansion, from.rank()) : Wish{from.tile};
  const Cut cut{expansion, from.shape, {{from, alike(from.rank())}}};
  const Shape tile = cut.run(wish, [&](const Part& part) {
    if (!is_empty(expansion.valid_of(from, part)))
      expansion.store(to, sum_of(offsets, part.offsets), cut.load(0, part), adds);
    return std::vector<Value>();
  });
  expansion.note_tile(to, tile, from.shape);
}

Window whole(Expansion& expansion, const Window& window) {
  if (window.is_whole) return window;
  Window copy = expansion.declare(window.dtype, window);
  copy_window(expansion, copy, Exprs(window.rank()), window);
  return copy;
}

void bitcast_window(Expansion& expansion, const Window& to, const Window& from, const Wish& wish) {
  const std::int64_t unit = std::max({bits(from.dtype), bits(to.dtype), 8});
  Cut cut{expansion, from.shape, {{from, alike(from.rank())}}, {{to, alike(to.rank())}}};
  cut.results[0].mapping.back().scale = unit / bits(to.dtype);
  const std::int64_t scale = cut.operands[0].mapping.back().scale = unit / bits(from.dtype);
  cut.grid.back() = cut.grid.back() / scale;
  Wish in_units = wish;
  if (!wish.tile.empty()) in_units.tile.back() = divide_up(wish.tile.back(), scale);
  cut.run(in_units, [&](const Part& part) {
    return std::vector{expansion.emit("bitcast", cut.load_all(part), {{"dtype", std::string(name(to.dtype))}})};
  });
}

}  // namespace tileprobe::passes::expand
