#pragma once

#include <cstdint>
#include <functional>
#include <span>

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

struct Matrices {
  std::int64_t count = 0;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
};

/// The matrices lie one after another, row by row.
void transpose_matrices(Instruction& instruction, const Local& target, const Local& source, Matrices shape);

/// Block i of the sources is row i of a matrix, whose columns fill the targets in turn. Of 8-bit elements, half of each
/// block takes part: the one that starts at that side's byte.
void transpose_blocks(Instruction& instruction, std::span<const Local> targets, std::int64_t target_byte,
                      std::span<const Local> sources, std::int64_t source_byte);

}  // namespace tileprobe
