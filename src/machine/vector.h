#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "machine/instruction.h"
#include "machine/lanes.h"

// The vector instructions that work lane by lane.
namespace tileprobe {

struct Source {
  /// How the documentation lets it overlap the destination from one repeat to the next.
  enum class Feedback : std::uint8_t { never, with_zero_stride, always };

  Strided operand;
  std::optional<std::uint64_t> scalar;  ///< If set, the bits of one value of the operand's type.
  Feedback feedback = Feedback::never;
};

/// Gives the destination's values for these lanes; a scalar stands for all of them.
using LaneFunction = std::function<Values(std::span<Values> sources, const Lanes& lanes)>;

void map_lanes(Instruction& instruction, const Lanes& lanes, const Strided& target, std::span<const Source> sources,
               const LaneFunction& function);

/// The values of a source for these lanes. Empty if it cannot be read.
std::optional<Values> load_source(Instruction& instruction, const Lanes& lanes, const Source& source);

inline bool bit_at(const Values& bytes, std::int64_t index) {
  return (static_cast<unsigned>(*bytes.data(index / 8)) >> (index % 8) & 1) != 0;
}

/// One bit for each lane, lowest bit first. Empty if a source cannot be read.
std::optional<Values> compare_lanes(Instruction& instruction, Relation relation, const Lanes& lanes, const Source& left,
                                    const Source& right);

/// `left` where a lane's bit is 1, else `right`. With `same_bits`, every repeat uses the first repeat's.
void select_lanes(Instruction& instruction, const Lanes& lanes, const Strided& target, const Values& bits,
                  bool same_bits, const Source& left, const Source& right);

}  // namespace tileprobe
