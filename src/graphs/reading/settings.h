#pragma once

// A body depends on loop indices, dynamic sizes and data, and the files give none of them.

#include "graphs/reading/dump.h"
#include "graphs/reading/scalars.h"

namespace tileprobe::graphs::reading {

/// Settings that differ only in their iteration: up to four that reach the body, with the first and the last.
using Iterations = std::vector<Setting>;

/// For several extents and data, the most telling first. They complete `known`. `program` may be null.
std::vector<Iterations> candidate_settings(const BodyDump& dump, const std::string& body, const model::File* program,
                                           const Setting& known);

/// The function of a program that takes the kernel's arguments. Null if there is none.
const model::Function* entry_of(const model::File& program);

}  // namespace tileprobe::graphs::reading
