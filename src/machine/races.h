#pragma once

#include <cstddef>
#include <string>

#include "machine/instruction.h"

namespace tileprobe {

/// Checks an access against the earlier ones to the same bytes, and records it. `incoming` is what a write is about
/// to put there, if that is known.
void track_ub(Instruction& instruction, const Buffer& buffer, Range bytes, Access access, const std::byte* incoming);

/// A poll waits for another core's write, so it orders the two cores instead of racing.
void track_gm(Instruction& instruction, Region& region, Range bytes, Access access, const std::byte* incoming,
              bool is_poll);

/// Lets the other cores run if this read of GM is being repeated in vain. Returns whether it is a poll.
bool yield_if_polling(Instruction& instruction, const std::byte* address);

/// "y[64] to y[127]"
std::string describe_elements(const Region& region, DType dtype, Range bytes);

}  // namespace tileprobe
