#pragma once

#include "formats/pypto/description.h"
#include "formats/read.h"

namespace tileprobe::formats {

/// The tensor of a .data file. What `layout` gives overrides the description.
Tensor read_described(const Bytes& file, const Description& description, const RawLayout& layout);

}  // namespace tileprobe::formats
