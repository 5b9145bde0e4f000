#include "runtime/ledger.h"

#include <bit>

namespace tileprobe::runtime {

using passes::Use;

struct Ledger::Record {
  Box box;
  Entry entry;
  std::uint64_t seen_in = 0;
  bool is_superseded = false;
};

/// The boxes of one use whose extents round up to the same powers of two. Those are the extents of a cell, so a box
/// lies in few cells, and few boxes that do not overlap lie in one.
struct Ledger::Grid {
  Use use = Use::read;
  Shape shifts;
  std::unordered_map<std::int64_t, std::vector<std::uint32_t>> cells;

  [[nodiscard]] std::int64_t first(const Box& box, std::size_t axis) const { return box.offsets[axis] >> shifts[axis]; }
  [[nodiscard]] std::int64_t last(const Box& box, std::size_t axis) const {
    return (box.offsets[axis] + box.extents[axis] - 1) >> shifts[axis];
  }

  [[nodiscard]] std::int64_t count_cells(const Box& box) const {
    std::int64_t count = 1;
    for (std::size_t axis = 0; axis < shifts.size(); ++axis) count *= last(box, axis) - first(box, axis) + 1;
    return count;
  }

  template <typename Visit>
  void for_each_cell(const Box& box, const Shape& shape, Visit&& visit, std::size_t axis = 0, std::int64_t key = 0) {
    if (axis == shifts.size()) return visit(key);
    for (std::int64_t cell = first(box, axis); cell <= last(box, axis); ++cell)
      for_each_cell(box, shape, visit, axis + 1, key * shape[axis] + cell);
  }
};

struct Ledger::View {
  Range bytes;
  DType dtype = DType::u8;
  Shape shape;
  std::vector<Grid> grids;
  std::vector<View*> overlapping;
};

namespace {

bool covers(const Box& outer, const Box& inner) {
  for (std::size_t axis = 0; axis < outer.offsets.size(); ++axis) {
    if (inner.offsets[axis] < outer.offsets[axis] ||
        inner.offsets[axis] + inner.extents[axis] > outer.offsets[axis] + outer.extents[axis])
      return false;
  }
  return true;
}

bool is_empty(const Box& box) { return std::ranges::count(box.extents, 0) > 0; }

/// The least box that holds these elements.
Box box_around(Range elements, const Shape& shape) {
  Box box{coordinates_of(shape, elements.begin), coordinates_of(shape, elements.end - 1)};
  bool has_parted = false;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (has_parted) box.offsets[axis] = 0;
    box.extents[axis] = has_parted ? shape[axis] : box.extents[axis] - box.offsets[axis] + 1;
    has_parted |= box.extents[axis] > 1;
  }
  return box;
}

}  // namespace

bool overlap(const Box& a, const Box& b) {
  for (std::size_t axis = 0; axis < a.offsets.size(); ++axis) {
    const auto along = [&](const Box& box) { return Range{box.offsets[axis], box.offsets[axis] + box.extents[axis]}; };
    if (!along(a).overlaps(along(b))) return false;
  }
  return true;
}

Range span_of(const Box& box, const Shape& shape) {
  std::int64_t first = 0, last = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    first = first * shape[axis] + box.offsets[axis];
    last = last * shape[axis] + box.offsets[axis] + box.extents[axis] - 1;
  }
  return {first, last + 1};
}

Ledger::Ledger() = default;
Ledger::~Ledger() = default;

void Ledger::clear() {
  views_.clear();
  records_.clear();
}

Ledger::View& Ledger::view(const void* memory, std::int64_t address, DType dtype, const Shape& shape) {
  std::vector<std::unique_ptr<View>>& views = views_[memory];
  for (const auto& known : views) {
    if (known->bytes.begin == address && known->dtype == dtype && known->shape == shape) return *known;
  }
  const Range bytes{address, address + static_cast<std::int64_t>(bytes_of(dtype, count_of(shape)))};
  auto made = std::make_unique<View>(View{bytes, dtype, shape});
  for (const auto& other : views) {
    if (!other->bytes.overlaps(bytes)) continue;
    other->overlapping.push_back(made.get());
    made->overlapping.push_back(other.get());
  }
  return *views.emplace_back(std::move(made));
}

void Ledger::search(View& view, const Box& box, Use use, bool supersedes, std::vector<Entry>& found) {
  const std::uint64_t search = ++searches_;
  const auto search_cell = [&](std::vector<std::uint32_t>& cell) {
    std::erase_if(cell, [&](std::uint32_t index) {
      Record& record = records_[index];
      if (record.is_superseded || std::exchange(record.seen_in, search) == search || !overlap(record.box, box))
        return record.is_superseded;
      found.push_back(record.entry);
      return record.is_superseded = supersedes && covers(box, record.box);
    });
  };
  for (Grid& grid : view.grids) {
    if (!passes::conflict(use, grid.use)) continue;
    if (grid.count_cells(box) > std::ssize(grid.cells)) {
      std::erase_if(grid.cells, [](const auto& cell) { return cell.second.empty(); });
      for (auto& [key, cell] : grid.cells) search_cell(cell);
      continue;
    }
    grid.for_each_cell(box, view.shape, [&](std::int64_t key) {
      if (const auto cell = grid.cells.find(key); cell != grid.cells.end()) search_cell(cell->second);
    });
  }
}

void Ledger::search_others(View& view, const Box& box, Use use, std::vector<Entry>& found) {
  const Range span = span_of(box, view.shape);
  for (View* other : view.overlapping) {
    const std::int64_t shift = 8 * (view.bytes.begin - other->bytes.begin), width = bits(other->dtype);
    const Range in_bits = Range{shift + span.begin * bits(view.dtype), shift + span.end * bits(view.dtype)} &
                          Range{0, count_of(other->shape) * width};
    if (in_bits.empty()) continue;
    search(*other, box_around({in_bits.begin / width, (in_bits.end + width - 1) / width}, other->shape), use, false,
           found);
  }
}

void Ledger::find(View& view, const Box& box, Use use, std::vector<Entry>& found) {
  if (is_empty(box)) return;
  search(view, box, use, false, found);
  search_others(view, box, use, found);
}

void Ledger::enter(View& view, const Box& box, Use use, Entry entry, std::vector<Entry>& found) {
  if (is_empty(box)) return;
  search(view, box, use, use == Use::write, found);
  search_others(view, box, use, found);

  Shape shifts = box.extents;
  for (std::int64_t& extent : shifts)
    extent = static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(extent - 1)));
  auto grid =
      std::ranges::find_if(view.grids, [&](const Grid& each) { return each.use == use && each.shifts == shifts; });
  if (grid == view.grids.end()) grid = view.grids.insert(grid, {use, std::move(shifts)});
  grid->for_each_cell(box, view.shape, [&](std::int64_t key) { grid->cells[key].push_back(records_.size()); });
  records_.push_back({box, entry});
}

}  // namespace tileprobe::runtime
