#pragma once

#include "base/file.h"
#include "base/new_file.h"
#include "formats/read.h"

namespace tileprobe::formats {

/// Bare little-endian elements in row-major order. Without a shape they make one axis.
Tensor read_raw(const Bytes& file, const RawLayout& layout);

/// Appends the tensor in that form, as elements of `dtype`.
void write_raw(NewFile& file, const Tensor& tensor, DType dtype);

}  // namespace tileprobe::formats
