#include "machine/fractals.h"

#include <cstring>

#include "machine/chip.h"
#include "numeric/exact.h"

namespace tileprobe {
namespace {

std::int64_t elements_in_block(DType dtype) { return kBlockBytes * 8 / bits(dtype); }

/// Elements of a matrix, or of one fractal. All but `data` count elements.
struct Patch {
  std::byte* data;
  std::int64_t first, row_step, column_step;
};

template <typename Code>
void copy_patch(const Patch& to, const Patch& from, std::int64_t rows, std::int64_t columns) {
  Code* out = reinterpret_cast<Code*>(to.data) + to.first;
  const Code* in = reinterpret_cast<const Code*>(from.data) + from.first;
  const std::int64_t out_row = to.row_step, in_row = from.row_step, out_step = to.column_step,
                     in_step = from.column_step;
  const bool is_in_blocks = out_step == 1 && in_step == 1 && columns * sizeof(Code) % kBlockBytes == 0;
  for (std::int64_t row = 0; row < rows; ++row, out += out_row, in += in_row) {
    if (is_in_blocks) {
      for (std::int64_t i = 0; i < columns; i += kBlockBytes / sizeof(Code)) std::memcpy(out + i, in + i, kBlockBytes);
    } else {
      for (std::int64_t i = 0; i < columns; ++i) out[i * out_step] = in[i * in_step];
    }
  }
}

void copy_patch_of_nibbles(const Patch& to, const Patch& from, std::int64_t rows, std::int64_t columns) {
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t i = 0; i < columns; ++i) {
      write_code(DType::i4, to.data, to.first + row * to.row_step + i * to.column_step,
                 read_code(DType::i4, from.data, from.first + row * from.row_step + i * from.column_step));
    }
  }
}

auto patch_copier(int width) {
  return width == 4    ? copy_patch_of_nibbles
         : width == 8  ? copy_patch<std::uint8_t>
         : width == 16 ? copy_patch<std::uint16_t>
         : width == 32 ? copy_patch<std::uint32_t>
                       : copy_patch<std::uint64_t>;
}

}  // namespace

FractalLayout::FractalLayout(DType dtype, std::int64_t rows, std::int64_t columns, std::int64_t width, Order order)
    : dtype_(dtype), width_(width) {
  const std::int64_t fractal = kFractalRows * width, down = divide_up(rows, kFractalRows),
                     across = divide_up(columns, width);
  count_ = down * across * fractal;
  step_down_ = order == Order::down_columns ? fractal : across * fractal;
  step_right_ = order == Order::down_columns ? down * fractal : fractal;
}

FractalLayout FractalLayout::in_l1(DType dtype, std::int64_t rows, std::int64_t columns) {
  return {dtype, rows, columns, elements_in_block(dtype), Order::down_columns};
}

FractalLayout FractalLayout::in_l0a(DType dtype, std::int64_t m, std::int64_t k) {
  return {dtype, m, k, elements_in_block(dtype), Order::along_rows};
}

FractalLayout FractalLayout::in_l0b(DType dtype, std::int64_t k, std::int64_t n) {
  return in_l1(dtype, n, k).transposed();
}

FractalLayout FractalLayout::in_l0c(DType dtype, std::int64_t m, std::int64_t n) {
  return {dtype, m, n, kFractalRows, Order::down_columns};
}

FractalLayout FractalLayout::transposed() const {
  FractalLayout other = *this;
  other.is_transposed_ = !is_transposed_;
  return other;
}

std::int64_t FractalLayout::bytes() const { return static_cast<std::int64_t>(bytes_of(dtype_, count_)); }

std::int64_t FractalLayout::offset_of(std::int64_t row, std::int64_t column) const {
  if (is_transposed_) std::swap(row, column);
  return row / kFractalRows * step_down_ + column / width_ * step_right_ + row % kFractalRows * width_ +
         column % width_;
}

Ranges FractalLayout::footprint(Range rows, Range columns) const {
  if (rows.empty() || columns.empty()) return {};
  if (is_transposed_) std::swap(rows, columns);
  Ranges fractals;
  for (std::int64_t across = columns.begin / width_; across * width_ < columns.end; ++across) {
    for (std::int64_t down = rows.begin / kFractalRows; down * kFractalRows < rows.end; ++down) {
      const std::int64_t first = down * step_down_ + across * step_right_;
      append(fractals, {first * bits(dtype_) / 8, (first + kFractalRows * width_) * bits(dtype_) / 8});
    }
  }
  return as_set(std::move(fractals));
}

template <bool kWrites>
void FractalLayout::move(std::byte* memory, const Tensor& part, std::int64_t row, std::int64_t column) const {
  if (is_transposed_) return transposed().move<kWrites>(memory, permuted(part, {1, 0}), column, row);
  const auto copy = patch_copier(bits(dtype_));
  for (std::int64_t i = 0, height = 0; i < part.shape[0]; i += height) {
    height = std::min(kFractalRows - (row + i) % kFractalRows, part.shape[0] - i);
    std::int64_t fractal_row = offset_of(row + i, column - column % width_);
    for (std::int64_t j = 0, skipped = column % width_; j < part.shape[1]; fractal_row += step_right_, skipped = 0) {
      const std::int64_t length = std::min(width_ - skipped, part.shape[1] - j);
      const Patch inside{memory, fractal_row + skipped, width_, 1};
      const Patch outside{mutable_data(part), i * part.strides[0] + j * part.strides[1], part.strides[0],
                          part.strides[1]};
      copy(kWrites ? inside : outside, kWrites ? outside : inside, height, length);
      j += length;
    }
  }
}

void FractalLayout::write(std::byte* memory, const Tensor& part, std::int64_t row, std::int64_t column) const {
  move<true>(memory, part, row, column);
}

void FractalLayout::read(const std::byte* memory, const Tensor& part, std::int64_t row, std::int64_t column) const {
  move<false>(const_cast<std::byte*>(memory), part, row, column);
}

}  // namespace tileprobe
