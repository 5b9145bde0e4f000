#pragma once

#include <cstdint>
#include <cstring>
#include <span>

#include "machine/instruction.h"
#include "ops/reduction.h"

// Arithmetic on Values: the op table gives the numbers, and this gives their taint and their ids.
namespace tileprobe {

/// The operands are of one type. The result is a scalar only if all of them are.
Values compute(Instruction& instruction, Op op, std::span<const Values> operands);

/// The same by an instruction that only approximates the op.
Values estimate(Instruction& instruction, Op op, std::span<const Values> operands);

/// To its own type, this rounds to whole numbers.
Values convert(Instruction& instruction, const Values& values, DType to, Round round = Round::nearest_even);

/// The same bytes as elements of another type.
Values reinterpreted(const Values& values, DType dtype);

/// An operand that scalar code supplies. The tape tells the two scalars of one call apart by `is_second`.
Values scalar_operand(Instruction& instruction, DType dtype, std::uint64_t pattern, bool is_second = false);

/// Garbage that no reduction has yet mixed into sound values.
inline bool is_separable(const Origin& origin) {
  return origin.mixer == kNoSite && origin.kind != Origin::Kind::scratch &&
         (origin.is_unintended() || origin.is_undefined());
}

/// Folds a range of `values` into `result[index]`. Returns the winner's place within the range. Padding that does not
/// change the result leaves it clean.
std::int64_t fold(Instruction& instruction, Reduction reduction, Order order, const Values& values, Range range,
                  Values& result, std::int64_t index);

/// The origin of a result that is not finite and inherits none: this instruction, unless it only passes on what the
/// kernel was given.
Taint birth(Instruction& instruction, std::span<const double> operands, double result, DType dtype);

/// What an instruction does with a result that is too large for this type.
Overflow overflow_for(const Instruction& instruction, DType dtype);

/// Whether these bytes are what g++ fills a variable with until something sets it.
inline bool is_unset_pattern(const void* data, std::size_t bytes) {
  // g++ fills with 0xFE. Narrower or wider, or as clang++'s 0xAA, such bytes are ordinary data and masks.
  constexpr std::uint32_t kFill = 0xFEFEFEFE;
  return bytes == sizeof kFill && std::memcmp(data, &kFill, sizeof kFill) == 0;
}

}  // namespace tileprobe
