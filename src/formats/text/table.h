#pragma once

#include "formats/text/lines.h"
#include "formats/text/number.h"

namespace tileprobe::formats {

/// Adds the numbers of a table, without its titles, header and index column, and returns its shape: one axis for
/// a single row or column, else two. `wanted` settles what the text leaves open, and lets the last row be short.
Shape read_table(const Lines& lines, const std::optional<Shape>& wanted, Numbers& numbers);

}  // namespace tileprobe::formats
