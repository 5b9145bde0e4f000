#pragma once

// How matrices lie in the memories of a cube core. A fractal is 16 rows of one block each, row-major; in L0C its rows
// are 16 elements long. The first letter of a layout gives the order of the fractals and the second the order inside
// one: Z goes along the rows, and N down the columns.

#include "base/ranges.h"
#include "tensor/layout.h"

namespace tileprobe {

class FractalLayout {
 public:
  /// NZ, as a copy from GM leaves it.
  static FractalLayout in_l1(DType dtype, std::int64_t rows, std::int64_t columns);
  /// ZZ, for the left factor.
  static FractalLayout in_l0a(DType dtype, std::int64_t m, std::int64_t k);
  /// ZN, for the right factor: its fractals are 16 columns of one block each.
  static FractalLayout in_l0b(DType dtype, std::int64_t k, std::int64_t n);
  /// NZ, for the accumulators.
  static FractalLayout in_l0c(DType dtype, std::int64_t m, std::int64_t n);

  /// The same bytes, as the transpose of the matrix.
  [[nodiscard]] FractalLayout transposed() const;

  [[nodiscard]] std::int64_t bytes() const;
  /// In elements from the start.
  [[nodiscard]] std::int64_t offset_of(std::int64_t row, std::int64_t column) const;
  /// The bytes of the fractals that hold any of these elements, as a set.
  [[nodiscard]] Ranges footprint(Range rows, Range columns) const;

  /// Both move the elements of `part`, a matrix of any strides, whose first is at this row and column.
  void write(std::byte* memory, const Tensor& part, std::int64_t row = 0, std::int64_t column = 0) const;
  void read(const std::byte* memory, const Tensor& part, std::int64_t row = 0, std::int64_t column = 0) const;

 private:
  enum class Order : std::uint8_t { along_rows, down_columns };

  FractalLayout(DType dtype, std::int64_t rows, std::int64_t columns, std::int64_t width, Order order);

  template <bool kWrites>
  void move(std::byte* memory, const Tensor& part, std::int64_t row, std::int64_t column) const;

  // All in elements, and of the matrix whose fractals are row-major.
  DType dtype_;
  std::int64_t width_;
  std::int64_t count_ = 0;
  std::int64_t step_down_ = 0;
  std::int64_t step_right_ = 0;
  bool is_transposed_ = false;
};

}  // namespace tileprobe
