#pragma once

#include <cstdint>
#include <functional>

#include "machine/instruction.h"
#include "machine/lanes.h"

// The vector instructions that move elements between lanes.
namespace tileprobe {

/// Reads 8 elements for each repeat, and fills one block of the target with each.
void broadcast_blocks(Instruction& instruction, const Strided& target, const Local& source, std::int64_t repeats);

/// Lane i reads `unit` bytes at `base + offsets[i]` bytes into the source.
void gather_by_offset(Instruction& instruction, const Local& target, const Ranges& written, const Local& source,
                      std::int64_t base, const Values& offsets, std::int64_t unit);

/// Packs the values for which `keep(index)` holds, and returns their number.
std::int64_t compress(Instruction& instruction, const Local& target, const Values& values,
                      const std::function<bool(std::int64_t)>& keep);

/// One tile of 16 by 16 elements.
void transpose_tile(Instruction& instruction, const Local& target, const Local& source);

}  // namespace tileprobe
