#pragma once

#include "machine/instruction.h"

namespace tileprobe::matmul {

/// How a matrix lies in memory, in elements. ND is row by row. NZ is in strips of `granule` columns, each row by row.
struct Grid {
  std::int64_t first = 0;
  std::int64_t row_step = 0;
  std::int64_t granule = 1;     ///< Columns are read and written so many at a time.
  std::int64_t strip_step = 0;  ///< 0 for ND.

  static Grid by_rows(std::int64_t columns, std::int64_t granule = 1) {
    return {.row_step = round_up(columns, granule), .granule = granule};
  }
  static Grid by_strips(std::int64_t rows, std::int64_t width) {
    return {.row_step = width, .granule = width, .strip_step = rows * width};
  }

  /// The elements that a whole matrix takes.
  [[nodiscard]] std::int64_t size(std::int64_t rows, std::int64_t columns) const {
    return strip_step == 0 ? rows * row_step : divide_up(columns, granule) * strip_step;
  }
};

/// Some rows and columns of a matrix.
class Window {
 public:
  Window(const Grid& grid, Range rows, Range columns);

  /// The bytes, from the matrix's address, in the order of memory.
  [[nodiscard]] Ranges footprint(DType dtype) const;

  /// From the elements of the footprint to those of the window, row by row.
  [[nodiscard]] Values unpacked(Values stored) const;
  /// The other way, with zeros where the footprint is wider.
  [[nodiscard]] Values packed(Instruction& instruction, Values wanted) const;

 private:
  [[nodiscard]] bool is_plain() const { return covered_ == columns_ && width_ == columns_.size(); }
  template <typename Visit>
  void for_each_piece(Visit&& visit) const;

  Grid grid_;
  Range rows_;
  Range columns_;
  Range covered_;
  std::int64_t width_;  // Of a strip. ND has only one.
};

Ranges shifted(Ranges footprint, std::int64_t by);

/// `count` zeros, which are a constant to the tape.
Values zeros(Instruction& instruction, DType dtype, std::int64_t count);

}  // namespace tileprobe::matmul
