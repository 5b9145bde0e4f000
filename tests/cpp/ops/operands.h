#pragma once

// Operands for the ops, and a way to apply one at every SIMD level.

#include <array>

#include "numeric/oracle.h"
#include "ops/elementwise.h"

namespace tileprobe::oracle {

using Operands = std::array<Number, 3>;
using Columns = std::array<std::vector<Code>, 3>;

inline constexpr DType kMainFloats[] = {DType::f64, DType::f32, DType::f16, DType::bf16};

inline std::vector<Code> codes_of(DType dtype, const std::vector<double>& values) {
  std::vector<Code> codes(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) store(dtype, &codes[i], 0, values[i]);
  return codes;
}

inline std::vector<Code> uniform_codes(DType dtype, std::size_t count, double low, double high, unsigned seed) {
  std::mt19937_64 random(seed);
  std::vector<double> values(count);
  for (double& value : values) value = std::uniform_real_distribution(low, high)(random);
  return codes_of(dtype, values);
}

inline void append(std::vector<Code>& codes, const std::vector<Code>& more) {
  codes.insert(codes.end(), more.begin(), more.end());
}

/// Every triple of some special values, then awkward ones, then ordinary ones.
inline Columns operands_for(DType dtype) {
  const std::vector<Code> special =
      codes_of(dtype, {0.0, -0.0, 1, -1, INFINITY, -INFINITY, NAN, largest(dtype), smallest(dtype)});
  const std::size_t n = special.size();
  Columns columns;
  for (std::size_t column = 0, period = 1; column < 3; ++column, period *= n) {
    for (std::size_t i = 0; i < n * n * n; ++i) columns[column].push_back(special[i / period % n]);
    append(columns[column], awkward_codes(dtype, 1500, column));
    append(columns[column], uniform_codes(dtype, 500, -70, 70, column));
  }
  return columns;
}

inline Bytes applied(Op op, DType dtype, const Columns& columns, Overflow overflow = Overflow::standard) {
  const Bytes data[] = {to_bytes(dtype, columns[0]), to_bytes(dtype, columns[1]), to_bytes(dtype, columns[2])};
  const Input inputs[] = {{data[0].data()}, {data[1].data()}, {data[2].data()}};
  return at_every_level(data[0].size(), [&](void* dst) {
    apply(op, dtype, dst, std::span(inputs, arity(op)), columns[0].size(), overflow);
  });
}

inline Operands row_of(DType dtype, const Columns& columns, std::size_t i) {
  return {value_of(dtype, columns[0][i]), value_of(dtype, columns[1][i]), value_of(dtype, columns[2][i])};
}

}  // namespace tileprobe::oracle
