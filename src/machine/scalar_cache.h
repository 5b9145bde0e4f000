#pragma once

#include "machine/instruction.h"

// Scalar access to GM goes through a cache of each core that is coherent with nothing. Values here are always the
// newest; the checks report where hardware's might not be.
namespace tileprobe {

/// Follows an access to GM, by the scalar unit or by a copy, through the caches.
void track_cache(Instruction& instruction, Region& region, Range bytes, Access access);

/// DataCacheCleanAndInvalid of the line at one address.
void drop_cached_line(Core& core, const std::byte* address);

/// The same for the whole cache, as also happens at the end of the kernel.
void drop_cached_lines(Core& core);

}  // namespace tileprobe
