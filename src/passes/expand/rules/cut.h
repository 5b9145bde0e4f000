#pragma once

// Most operations are cut alike: a grid is cut into tiles, and each axis of each tensor follows an axis of the grid.

#include "passes/expand/rules/tile_choice.h"

namespace tileprobe::passes::expand {

struct Follow {
  std::optional<std::size_t> axis;  ///< Of the grid. Without one, the tensor's axis stays whole.
  std::int64_t scale = 1;           ///< Its elements for each of the grid's.
};
using Mapping = std::vector<Follow>;

/// Each axis follows the grid's axis of the same number, but for one that stays whole.
Mapping alike(std::size_t rank, std::optional<std::size_t> whole = {});
/// For a tensor that broadcasts to the grid.
Mapping broadcasting(const Window& window, const Exprs& grid);

struct Side {
  Window window;
  Mapping mapping;

  /// What it has of a tile of the grid. An extent may be 0.
  [[nodiscard]] Part part(const Part& tile) const;
};

struct Cut {
  /// Makes the results' tiles for a tile of the grid.
  using Make = std::function<std::vector<Value>(const Part& tile)>;

  Expansion& expansion;
  Exprs grid;
  std::vector<Side> operands, results;

  /// Stores what `make` gives, or else what the node's own operation gives for the operands' tiles. Gives the tile.
  Shape run(const Wish& wish, const Make& make = {}) const;

  [[nodiscard]] Value load(std::size_t operand, const Part& tile) const;
  [[nodiscard]] std::vector<Value> load_all(const Part& tile) const;
  /// The attributes "shape" and "valid" of the first result's tile.
  [[nodiscard]] Attributes result_box(const Part& tile) const;
};

/// Copies or adds the valid box of a window into another, from these offsets on.
void copy_window(Expansion& expansion, const Window& to, const Exprs& offsets, const Window& from, bool adds = false);

/// The window as a GM tensor of its own, which is a copy unless it is one already.
Window whole(Expansion& expansion, const Window& window);

/// The same bits, with the last axis rescaled.
void bitcast_window(Expansion& expansion, const Window& to, const Window& from, const Wish& wish);

}  // namespace tileprobe::passes::expand
