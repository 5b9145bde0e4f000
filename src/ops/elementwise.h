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
  mul_add,     ///< a * b + c
};

std::string_view name(Op op);
int arity(Op op);

/// Contiguous elements, or one element that stands for all.
struct Input {
  const void* data = nullptr;
  bool broadcast = false;
};

/// dst[i] = op(inputs[i]...), all of one type. `dst` may coincide exactly with an input. Integers wrap.
void apply(Op op, DType dtype, void* dst, std::span<const Input> inputs, std::size_t count,
           Overflow overflow = Overflow::standard);

enum class Relation : std::uint8_t { lt, gt, eq, le, ge, ne };

/// dst[i] = 1 where the relation holds, else 0.
void relate(Relation relation, DType dtype, std::uint8_t* dst, Input left, Input right, std::size_t count);

}  // namespace tileprobe
