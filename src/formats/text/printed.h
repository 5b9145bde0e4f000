#pragma once

#include "formats/text/lines.h"
#include "formats/text/number.h"

namespace tileprobe::formats {

/// Adds the numbers of an array in brackets, as NumPy, PyTorch, Python, JSON or C spell one, and returns its shape.
/// Several arrays of one shape are the rows of one. Returns nothing if the text is not of this kind.
std::optional<Shape> read_printed(const Lines& lines, Numbers& numbers);

}  // namespace tileprobe::formats
