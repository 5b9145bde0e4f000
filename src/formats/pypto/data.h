#pragma once

#include "formats/pypto/description.h"
#include "formats/read.h"

namespace tileprobe::formats {

/// "4x64", "[4,64]", "(4, 64)"; "" and "[]" are a scalar's.
std::optional<Shape> parse_extents(std::string_view text);

/// The tensor of a .data file. What `layout` gives overrides the description.
Tensor read_described(const Bytes& file, const Description& description, const RawLayout& layout);

}  // namespace tileprobe::formats
