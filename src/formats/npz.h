#pragma once

#include "formats/read.h"
#include "formats/zip.h"

namespace tileprobe::formats {

/// The arrays of numbers in a zip archive of .npy files. `hint` is as for NumpyArray::tensor.
std::vector<NamedTensor> read_npz(const std::vector<ZipEntry>& entries, std::optional<DType> hint, Copies& copies);

}  // namespace tileprobe::formats
