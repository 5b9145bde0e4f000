#pragma once

#include "base/file.h"
#include "formats/read.h"

namespace tileprobe::formats {

/// Bare little-endian elements in row-major order. Without a shape they make one axis.
Tensor read_raw(const Bytes& file, const RawLayout& layout);

}  // namespace tileprobe::formats
