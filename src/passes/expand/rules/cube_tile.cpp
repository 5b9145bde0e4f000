#include "passes/expand/rules/cube_tile.h"

#include "numeric/matmul.h"
#include "passes/hardware.h"

namespace tileprobe::passes::expand {
namespace {

constexpr CubeTile kDefaultCubeTile{128, 128, 128, 256, 256, 128, 128};

std::optional<CubeTile> hinted_cube_tile(const Node& node) {
  const Exprs* hint = std::get_if<Exprs>(node.attributes.find("cube_tile"));
  const auto is_size = [](const Expr& size) { return size.constant().value_or(0) > 0; };
  if (hint == nullptr || hint->size() != 7 || !std::ranges::all_of(*hint, is_size)) return std::nullopt;
  const Shape sizes = node.attributes.integers("cube_tile");
  return CubeTile{sizes[0], sizes[1], sizes[2], sizes[3], sizes[4], sizes[5], sizes[6]};
}

}  // namespace

CubeTile cube_tile_for(const Expansion& expansion, std::int64_t rows, std::int64_t depth, std::int64_t columns) {
  const Node& node = expansion.node();
  const std::optional<CubeTile> hint = hinted_cube_tile(node);
  CubeTile tile = hint.value_or(kDefaultCubeTile);
  const auto cut = [](std::int64_t in_l1, std::int64_t in_l0, std::int64_t extent) {
    return round_up(std::min(in_l1, std::max<std::int64_t>(extent, 1)), in_l0);
  };
  tile.m0 = cut(tile.m0, 1, rows);
  tile.n0 = cut(tile.n0, 1, columns);
  tile.k0 = cut(tile.k0, kProductGroup, depth);  // Any other cut would change the sums.
  tile.m1 = cut(tile.m1, tile.m0, rows);
  tile.n1 = cut(tile.n1, tile.n0, columns);
  tile.a_k1 = cut(tile.a_k1, tile.k0, depth);
  tile.b_k1 = cut(tile.b_k1, tile.k0, depth);

  const DType dtype = expansion.graph.type(node.operands[0]).dtype;
  const auto bytes = [](DType type, ir::Space space, std::int64_t height, std::int64_t width) {
    return bytes_on_chip(
        {.dtype = type, .shape = {round_up(height, kFractalRows), round_up(width, kFractalRows)}, .space = space});
  };
  const Memories& room = expansion.chip.memories;
  const std::int64_t results = tile.m1 / tile.m0 * (tile.n1 / tile.n0);
  if (results * bytes(DType::f32, ir::Space::l0c, tile.m0, tile.n0) > room.l0c) {
    tile.m1 = tile.m0;
    tile.n1 = tile.n0;
  }

  // The front end multiplies scaled and 4-bit matrices in fp32, in the tile that the user chose for their own type. It
  // marks a tile that is too large for that type.
  if (hint && (bits(dtype) < 32 || node.attributes.has("overfills"))) return tile;
  while (tile.k0 > kProductGroup && (bytes(dtype, ir::Space::l0a, tile.m0, tile.k0) > room.l0a ||
                                     bytes(dtype, ir::Space::l0b, tile.k0, tile.n0) > room.l0b))
    tile.k0 = round_up(tile.k0 / 2, kProductGroup);
  for (std::int64_t* in_l1 : {&tile.a_k1, &tile.b_k1}) *in_l1 = round_up(*in_l1, tile.k0);
  while (std::max(tile.a_k1, tile.b_k1) > tile.k0 &&
         bytes(dtype, ir::Space::l1, tile.m1, tile.a_k1) + bytes(dtype, ir::Space::l1, tile.b_k1, tile.n1) > room.l1) {
    std::int64_t& longer = tile.a_k1 > tile.b_k1 ? tile.a_k1 : tile.b_k1;
    longer = round_up(longer / 2, tile.k0);
  }
  return tile;
}

}  // namespace tileprobe::passes::expand
