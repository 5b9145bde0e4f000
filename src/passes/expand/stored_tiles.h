#pragma once

#include <map>
#include <optional>
#include <vector>

#include "passes/expand/arithmetic.h"
#include "tensor/layout.h"

namespace tileprobe::passes::expand {

/// The tiles that a body has stored into one memory, and not yet stored over. It may forget any, and so each call takes
/// logarithmic time.
class StoredTiles {
 public:
  struct Found {
    Value tile;
    Shape offsets;  ///< Of the box within the tile.
    bool is_alone;  ///< The memory held nothing before, so what the tile does not cover is undefined.
  };

  /// `is_fresh` says that the memory is undefined so far.
  explicit StoredTiles(bool is_fresh = false) : is_fresh_(is_fresh) {}

  /// A store through this name of the memory. Without a tile, what it leaves there is unknown.
  void add(Value tensor, const Exprs& offsets, const Shape& extents, std::optional<Value> tile);
  void forget();
  /// The stored tile that holds all of a box.
  [[nodiscard]] std::optional<Found> find(Value tensor, const Exprs& offsets, const Shape& extents) const;

 private:
  struct Entry {
    Box box;
    std::optional<Value> tile;
    bool is_alone;
  };

  [[nodiscard]] std::optional<std::vector<Shape>> cells_under(const Box& box) const;

  bool is_fresh_;
  // Boxes can be compared only if they have one tensor, and their offsets differ from one origin by constants.
  Value tensor_ = 0;
  Exprs origin_;
  // A grid, with the entries that reach into each cell.
  Shape cell_;
  std::map<Shape, std::vector<std::size_t>> cells_;
  std::vector<Entry> entries_;
};

}  // namespace tileprobe::passes::expand
