#include "ascendc/matmul/grid.h"

namespace tileprobe::matmul {

Window::Window(const Grid& grid, Range rows, Range columns)
    : grid_(grid),
      rows_(rows),
      columns_(columns),
      covered_{columns.begin - columns.begin % grid.granule, round_up(columns.end, grid.granule)},
      width_(grid.strip_step == 0 ? covered_.size() : grid.granule) {}

Ranges Window::footprint(DType dtype) const {
  Ranges bytes;
  for (std::int64_t column = covered_.begin; column < covered_.end; column += width_) {
    const std::int64_t top = grid_.first + (grid_.strip_step == 0 ? column : column / width_ * grid_.strip_step);
    for (std::int64_t row = rows_.begin; row < rows_.end; ++row) {
      const std::int64_t begin = (top + row * grid_.row_step) * bits(dtype) / 8;
      append(bytes, {begin, begin + byte_size(dtype, width_)});
    }
  }
  return bytes;
}

template <typename Visit>
void Window::for_each_piece(Visit&& visit) const {
  for (std::int64_t row = 0; row < rows_.size(); ++row) {
    for (std::int64_t column = covered_.begin; column < covered_.end; column += width_) {
      const Range piece = Range{column, column + width_} & columns_;
      visit((column - covered_.begin) * rows_.size() + row * width_ + piece.begin - column,
            row * columns_.size() + piece.begin - columns_.begin, piece.size());
    }
  }
}

Values Window::unpacked(Values stored) const {
  if (is_plain()) return stored;
  Values wanted(stored.dtype(), rows_.size() * columns_.size());
  for_each_piece(
      [&](std::int64_t from, std::int64_t to, std::int64_t count) { wanted.assign(to, stored, from, count); });
  return wanted;
}

Values Window::packed(Instruction& instruction, Values wanted) const {
  if (is_plain()) return wanted;
  const std::int64_t total = rows_.size() * covered_.size();
  Values stored = covered_ == columns_ ? Values(wanted.dtype(), total) : zeros(instruction, wanted.dtype(), total);
  for_each_piece(
      [&](std::int64_t to, std::int64_t from, std::int64_t count) { stored.assign(to, wanted, from, count); });
  return stored;
}

Ranges shifted(Ranges footprint, std::int64_t by) {
  for (Range& range : footprint) range = {range.begin + by, range.end + by};
  return footprint;
}

Values zeros(Instruction& instruction, DType dtype, std::int64_t count) {
  Values zero = Values::scalar(dtype, 0);
  if (instruction.recorder) zero.set_ids(instruction.recorder->ids_of(zero));
  Values all(dtype, count);
  all.assign(0, zero, 0, count);
  return all;
}

}  // namespace tileprobe::matmul
