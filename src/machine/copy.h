#pragma once

#include <cstdint>

#include "machine/instruction.h"

namespace tileprobe {

/// The shape of a copy, in bytes. Strides run from the start of one row to the start of the next.
struct CopyRows {
  std::int64_t count = 1;
  std::int64_t bytes = 0;
  std::int64_t source_stride = 0;
  std::int64_t target_stride = 0;
  std::int64_t dropped = 0;  ///< What the call asked for beyond `bytes`, and lost by rounding down.
};

/// What surrounds each row in UB: `left` and `right` bytes, then filler up to a block.
struct Padding {
  enum class Holds : std::uint8_t { first_element, value, garbage };
  std::int64_t left = 0;
  std::int64_t right = 0;
  Holds holds = Holds::first_element;
  std::uint64_t value = 0;
};

void copy_in(Instruction& instruction, const Local& target, const Global& source, const CopyRows& rows,
             const Padding& padding);

/// Adds, or takes the maximum or minimum, while an atomic mode is set.
void copy_out(Instruction& instruction, const Global& target, const Local& source, const CopyRows& rows);

/// The second half of `copy_out`, for values from anywhere.
void store_rows(Instruction& instruction, const Global& target, const CopyRows& rows, Values values,
                bool source_had_more = false);

void copy_within(Instruction& instruction, const Local& target, const Local& source, const CopyRows& rows);

void fill_global(Instruction& instruction, const Global& target, std::int64_t count, const Values& scalar);

/// Enters a write in the region's list of stores.
void log_store(Region& region, const Global& target, Store store);

}  // namespace tileprobe
