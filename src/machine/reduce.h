#pragma once

#include <cstdint>

#include "machine/instruction.h"
#include "machine/lanes.h"
#include "ops/reduction.h"

namespace tileprobe {

/// What a maximum or a minimum writes for each group. An index is the winner's lane, as an unsigned integer.
enum class Winner : std::uint8_t { value, value_then_index, index_then_value, index };

/// One result for each group of lanes: a repeat, a block or a pair. A repeat's results lie together, and
/// `target_stride` counts such sets. A group with no selected lane leaves its place as it is.
void reduce_groups(Instruction& instruction, Reduction reduction, const Lanes& lanes, std::int64_t group_lanes,
                   const Local& target, std::int64_t target_stride, const Strided& source, Winner winner);

/// One result for all lanes. The count form of a sum adds its repeats from left to right and leaves `work` alone;
/// the others go through it.
void reduce_all(Instruction& instruction, Reduction reduction, const Lanes& lanes, const Local& target,
                const Strided& source, const Local& work, bool with_index);

}  // namespace tileprobe
