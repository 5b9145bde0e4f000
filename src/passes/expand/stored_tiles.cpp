#include "passes/expand/stored_tiles.h"

#include "passes/exprs.h"

namespace tileprobe::passes::expand {
namespace {

constexpr std::size_t kMostCellsOfStore = 64, kMostStoresInCell = 64;
constexpr std::int64_t kFarthestOffset = std::int64_t{1} << 60;

/// Each offset as an expression plus a constant.
std::pair<Exprs, Shape> split_constants(const Exprs& offsets) {
  std::pair<Exprs, Shape> parts;
  for (const Expr& offset : offsets) {
    const Offset sum(offset);
    const bool splits = sum.constant > -kFarthestOffset && sum.constant < kFarthestOffset;
    parts.first.push_back(splits ? sum.symbolic : offset);
    parts.second.push_back(splits ? sum.constant : 0);
  }
  return parts;
}

bool boxes_meet(const Box& a, const Box& b) {
  for (std::size_t axis = 0; axis < a.offsets.size(); ++axis) {
    if (a.offsets[axis] >= b.offsets[axis] + b.extents[axis] || b.offsets[axis] >= a.offsets[axis] + a.extents[axis])
      return false;
  }
  return true;
}

std::int64_t cell_index(std::int64_t place, std::int64_t size) { return (place < 0 ? place - size + 1 : place) / size; }

}  // namespace

void StoredTiles::forget() { *this = StoredTiles(); }

std::optional<std::vector<Shape>> StoredTiles::cells_under(const Box& box) const {
  std::vector<Shape> cells{{}};
  for (std::size_t axis = 0; axis < cell_.size(); ++axis) {
    const std::int64_t first = cell_index(box.offsets[axis], cell_[axis]);
    const std::int64_t last = cell_index(box.offsets[axis] + box.extents[axis] - 1, cell_[axis]);
    if (cells.size() * (last - first + 1) > kMostCellsOfStore) return std::nullopt;
    for (const Shape& start : std::exchange(cells, {})) {
      for (std::int64_t index = first; index <= last; ++index) cells.emplace_back(start).push_back(index);
    }
  }
  return cells;
}

void StoredTiles::add(Value tensor, const Exprs& offsets, const Shape& extents, std::optional<Value> tile) {
  if (count_of(extents) == 0) return;
  const auto [origin, place] = split_constants(offsets);
  const Box box{place, extents};
  const auto is_crowded = [&](const Shape& cell) { return cells_[cell].size() >= kMostStoresInCell; };
  std::optional<std::vector<Shape>> cells;
  if (!entries_.empty() && tensor == tensor_ && origin == origin_) cells = cells_under(box);
  if (!cells || std::ranges::any_of(*cells, is_crowded)) {
    if (!entries_.empty()) forget();
    tensor_ = tensor;
    origin_ = origin;
    cell_ = extents;
    cells = cells_under(box);
    if (!cells) return forget();
  }
  bool is_alone = is_fresh_;
  for (const Shape& cell : *cells) {
    std::vector<std::size_t>& indices = cells_[cell];
    for (const std::size_t index : indices) {
      if (!boxes_meet(entries_[index].box, box)) continue;
      entries_[index].tile.reset();
      is_alone = false;
    }
    indices.push_back(entries_.size());
  }
  entries_.push_back({box, tile, is_alone});
}

std::optional<StoredTiles::Found> StoredTiles::find(Value tensor, const Exprs& offsets, const Shape& extents) const {
  if (entries_.empty() || tensor != tensor_) return std::nullopt;
  const auto [origin, place] = split_constants(offsets);
  Shape corner = place;
  std::ranges::transform(place, cell_, corner.begin(), cell_index);
  const auto cell = cells_.find(corner);
  if (origin != origin_ || cell == cells_.end()) return std::nullopt;
  for (const std::size_t index : cell->second) {
    const auto& [box, tile, is_alone] = entries_[index];
    Shape within = place;
    bool is_inside = true;
    for (std::size_t axis = 0; axis < place.size(); ++axis) {
      within[axis] -= box.offsets[axis];
      is_inside &= within[axis] >= 0 && within[axis] + extents[axis] <= box.extents[axis];
    }
    if (tile && is_inside) return Found{*tile, within, is_alone};
  }
  return std::nullopt;
}

}  // namespace tileprobe::passes::expand
