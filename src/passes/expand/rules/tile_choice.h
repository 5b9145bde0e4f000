#pragma once

// Which tile a vector operation works in.

#include "passes/expand/expansion.h"

namespace tileprobe::passes::expand {

struct Wish {
  Shape tile;            ///< Empty if any will do.
  bool is_firm = false;  ///< The user chose it for this operation. If it is too large, a later pass says so.
};

/// The first entries of the hint "vec_tile", if it has enough and is meant for this node. Otherwise the other tile.
Wish hinted(const Expansion& expansion, std::size_t rank, Shape other = {});
/// The same, and firm unless the node is one of our own making.
Wish chosen(const Expansion& expansion, std::size_t rank, Shape other = {});

std::int64_t bytes_in_ub(DType dtype, const Shape& extents);

/// The wish, cut to the shape. If `bytes` of it do not fit UB, the axes other than `fixed` shrink, outermost first. If
/// that does not help, the node streams.
Shape tile_for(Expansion& expansion, const Exprs& shape, const Wish& wish,
               const std::function<std::int64_t(const Shape&)>& bytes, std::optional<std::size_t> fixed = {});

}  // namespace tileprobe::passes::expand
