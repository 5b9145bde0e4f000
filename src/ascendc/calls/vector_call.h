#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "ascendc/calls/call.h"
#include "machine/vector.h"

namespace tileprobe {

/// A set of element types.
struct Types {
  constexpr Types(std::initializer_list<DType> members) {
    for (const DType member : members) bits |= 1U << static_cast<unsigned>(member);
  }
  [[nodiscard]] constexpr bool has(DType dtype) const { return (bits >> static_cast<unsigned>(dtype) & 1) != 0; }

  std::uint32_t bits = 0;
};

/// One call of a vector function, with its operands in the order of the header.
struct VectorCall {
  Instruction& instruction;
  const abi::Selection& selection;
  std::span<Source> operands;
  std::int64_t option = 0;
  std::int64_t max_repeat_stride = UINT8_MAX;
  std::uint64_t result = 0;

  [[nodiscard]] const Strided& target() const { return operands.front().operand; }
  [[nodiscard]] DType dtype(std::size_t operand) const { return operands[operand].operand.place.dtype; }

  /// Checks the repeats and the strides, and gives the number of repeats that hardware would run.
  std::int64_t repeats(std::int64_t most = kMaxRepeats);

  /// The lanes that the call selects, where `widest` fixes how many fit a repeat. Updates the mask register as the
  /// call does. Empty, with the destination marked, if the call cannot run.
  std::optional<Lanes> lanes(DType widest, std::int64_t most_repeats = kMaxRepeats);

  /// Reports that the chip has no instruction for `what`.
  void report_missing(std::string_view what, std::string_view remedy);
};

/// Reports that the chip has the function only for other types.
void report_missing_type(Instruction& instruction, std::string_view function, Types types, DType dtype);

/// Reports a number of elements that no UB could hold.
bool check_count(Instruction& instruction, std::int64_t count);

/// One vector function of Ascend C.
struct VectorFunction {
  std::string_view name;
  Types types;  ///< Those that the chip has it for, of the first source.
  void (*run)(VectorCall&);
};

std::span<const VectorFunction> elementwise_functions();
std::span<const VectorFunction> reduce_functions();
std::span<const VectorFunction> rearrange_functions();
std::span<const VectorFunction> cast_functions();

inline constexpr Types kFloats{DType::f16, DType::f32};
inline constexpr Types kNumbers{DType::f16, DType::f32, DType::i16, DType::i32};
inline constexpr Types kMovable{DType::f16, DType::bf16, DType::f32, DType::i16, DType::u16, DType::i32, DType::u32};
inline constexpr Types kAnyType{DType::f64, DType::f32, DType::f16, DType::bf16,   DType::i64,
                                DType::i32, DType::i16, DType::i8,  DType::i4,     DType::u64,
                                DType::u32, DType::u16, DType::u8,  DType::boolean};

}  // namespace tileprobe
