#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace tileprobe {

enum class DType : std::uint8_t {
  f64,
  f32,
  f16,
  bf16,
  f8e4m3,
  f8e5m2,
  f8e8m0,
  hif8,
  i64,
  i32,
  i16,
  i8,
  i4,
  u64,
  u32,
  u16,
  u8,
  boolean,
};

std::span<const DType> all_dtypes();

/// The name that reports use: "fp32", "bf16", "int8".
std::string_view name(DType dtype);

/// Accepts our names and those of NumPy, PyTorch and C++, in any letter case.
std::optional<DType> parse_dtype(std::string_view text);

/// int4 is packed two to a byte, the first in the low half.
int bits(DType dtype);
inline std::size_t bytes_of(DType dtype, std::size_t count) { return (count * bits(dtype) + 7) / 8; }

bool is_float(DType dtype);
bool is_signed(DType dtype);

/// The largest finite value.
double largest(DType dtype);

/// The smallest positive value; 1 for integers.
double smallest(DType dtype);

/// The distance from 1 to the next value; 1 for integers.
double epsilon(DType dtype);

}  // namespace tileprobe
