#pragma once

// Matrix multiply. An element of the result has one accumulator, and K is taken in groups, from first to last:
//
//     sum = start
//     for each group of 16:
//       part = a[k] * b[k] for its first k, and then fma(a[k], b[k], part) for each other
//       sum += part
//
// Groups make a long sum about four times as accurate. The bits depend on neither threads nor SIMD level. Nor do they
// change if K is cut at multiples of the group, and each piece starts from the result of the one before, kept in the
// accumulator's type.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "numeric/dtype.h"

namespace tileprobe {

inline constexpr std::int64_t kProductGroup = 16;

/// Steps are in elements, and may be zero or negative.
struct Matrix {
  DType dtype = DType::f32;
  const std::byte* data = nullptr;
  std::int64_t row_step = 0;
  std::int64_t column_step = 0;

  [[nodiscard]] Matrix transposed() const { return {dtype, data, column_step, row_step}; }
  [[nodiscard]] Matrix from(std::int64_t row, std::int64_t column) const;
};

/// result = start + a * b, converted once.
struct Product {
  Matrix a;
  Matrix b;
  Matrix start;                 ///< Zero if it has no data. It may be the result itself.
  std::byte* result = nullptr;  ///< Row-major.
};

/// What the products of a batch have in common.
struct ProductForm {
  std::int64_t rows = 0;
  std::int64_t depth = 0;
  std::int64_t columns = 0;
  DType result = DType::f32;
};

/// int32, which wraps, for two int8; for two floats fp32, or fp64 if any of the three is. Empty for all else.
std::optional<DType> accumulator_of(DType a, DType b, DType result);

/// No type may be narrower than a byte.
void multiply(const ProductForm& form, std::span<const Product> batch);

}  // namespace tileprobe
