#pragma once

#include "repair/edits/lead.h"

namespace tileprobe::repair {

enum class Use : std::uint8_t { offset, length, bytes };

/// Offers what a slip may have made into this integer: a wrong unit, name, operator or rounding, or a term that is
/// missing or too many. The lead is at its statement.
void vary_integer(const Lead& lead, const Expr& root, Use use);

/// Texts, each with its cost.
using Terms = std::vector<std::pair<double, std::string>>;

/// What an offset at the lead might lack: a loop's or the core's number times a size, or what other offsets have.
Terms offset_terms(const Lead& lead);

/// How much of the last tile is valid, by the loops around the lead, for tiles of the size `tile`.
Terms tail_lengths(const Lead& lead, Text tile);

}  // namespace tileprobe::repair
