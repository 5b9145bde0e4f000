#include "numeric/matmul.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "numeric/cast.h"
#include "numeric/matmul_blocks.h"
#include "numeric/simd_level.h"

namespace tileprobe {
namespace {

/// The slow, obvious definition. Integers are summed as unsigned, which wraps.
template <typename Sum>
void multiply_plainly(const ProductForm& form, DType accumulator, const Product& product) {
  const auto at = [&](const Matrix& matrix, std::int64_t row, std::int64_t column) {
    Sum value{};
    if (matrix.data != nullptr) cast(accumulator, &value, matrix.dtype, matrix.from(row, column).data, 1);
    return value;
  };
  for (std::int64_t index = 0; index < form.rows * form.columns; ++index) {
    const std::int64_t row = index / form.columns, column = index % form.columns;
    Sum sum = at(product.start, row, column);
    for (std::int64_t first = 0; first < form.depth; first += kProductGroup) {
      Sum part = at(product.a, row, first) * at(product.b, first, column);
      for (std::int64_t k = first + 1; k < std::min(first + kProductGroup, form.depth); ++k) {
        if constexpr (std::is_integral_v<Sum>) {
          part += at(product.a, row, k) * at(product.b, k, column);
        } else {
          part = std::fma(at(product.a, row, k), at(product.b, k, column), part);
        }
      }
      sum += part;
    }
    store(form.result, product.result, index, load(accumulator, &sum));
  }
}

}  // namespace

Matrix Matrix::from(std::int64_t row, std::int64_t column) const {
  return {dtype, data + (row * row_step + column * column_step) * (bits(dtype) / 8), row_step, column_step};
}

std::optional<DType> accumulator_of(DType a, DType b, DType result) {
  if (a == DType::i8 && b == DType::i8) return DType::i32;
  if (!is_float(a) || !is_float(b)) return std::nullopt;
  return a == DType::f64 || b == DType::f64 || result == DType::f64 ? DType::f64 : DType::f32;
}

void multiply(const ProductForm& form, std::span<const Product> batch) {
  if (batch.empty() || form.rows == 0 || form.columns == 0) return;
  const DType a = batch[0].a.dtype, b = batch[0].b.dtype;
  const std::optional<DType> accumulator = accumulator_of(a, b, form.result);
  if (!accumulator) refuse("matrices of {} and {} cannot be multiplied", name(a), name(b));
  if (simd_level() == SimdLevel::plain) {
    const auto plainly = accumulator == DType::i32   ? multiply_plainly<std::uint32_t>
                         : accumulator == DType::f32 ? multiply_plainly<float>
                                                     : multiply_plainly<double>;
    for (const Product& product : batch) plainly(form, *accumulator, product);
  } else {
    multiply_in_blocks(form, *accumulator, batch);
  }
}

}  // namespace tileprobe
