#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "numeric/cast.h"

namespace tileprobe {

enum class Op : std::uint8_t {
  copy,
  abs,
  relu,
  exp,
  log,
  sqrt,
  rsqrt,
  reciprocal,
  bit_not,
  add,
  sub,
  mul,
  div,
  max,
  min,
  bit_and,
  bit_or,
  shift_left,
  shift_right,
  leaky_relu,  ///< (x, slope)
  mul_add,     ///< a * b + c, rounded once
  neg,
  sign,
  signbit,  ///< 1 or 0, in the operand's type
  copysign,
  bit_xor,
  tanh,
  erf,

  // The rare ops, which have no SIMD loop.
  exp2,
  expm1,
  log2,
  log10,
  log1p,
  cbrt,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  asinh,
  acosh,
  atanh,
  erfc,
  atan2,  ///< (y, x)
  hypot,
  pow,
  fmod,       ///< With the sign of the dividend.
  remainder,  ///< With the sign of the divisor.
  floor_div,
  ceil_div,
  gcd,
};

std::span<const Op> all_ops();

std::string_view name(Op op);
int arity(Op op);

/// False only for ops such as `exp` on integers and `gcd` on floats, which `apply` refuses.
bool accepts(Op op, DType dtype);

/// Contiguous elements, or one element that stands for all.
struct Input {
  const void* data = nullptr;
  bool broadcast = false;
};

/// dst[i] = op(inputs[i]...), all of one type. `dst` may coincide exactly with an input. Integers wrap, unless
/// `overflow` is `saturate`. Copies, shifts and bitwise ops act on the bits of any type, and never saturate.
void apply(Op op, DType dtype, void* dst, std::span<const Input> inputs, std::size_t count,
           Overflow overflow = Overflow::standard);

enum class Relation : std::uint8_t { lt, gt, eq, le, ge, ne };

/// dst[i] = 1 where the relation holds, else 0.
void relate(Relation relation, DType dtype, std::uint8_t* dst, Input left, Input right, std::size_t count);

}  // namespace tileprobe
