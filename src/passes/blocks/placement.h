#pragma once

#include "machine/chip.h"
#include "passes/blocks/lives.h"

namespace tileprobe::passes::blocks {

/// For each life. Those of other spaces mean nothing.
using Addresses = std::vector<std::int64_t>;

/// Addresses at which no two tiles of the space meet, each for its whole life. It tries several orders of placement,
/// and is empty if none stays within the capacity. Every size in a space is a multiple of its alignment, so every
/// address is.
std::optional<Addresses> place(const Lives& lives, ir::Space space, const Chip& chip);

}  // namespace tileprobe::passes::blocks
