#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "tensor/tensor.h"

namespace tileprobe {

/// What a raw or a text file cannot say about itself. Other files ignore it, except that `dtype` tells which type
/// of one byte an .npy array holds where NumPy did not record it. It overrides what a CSV says of a .data file.
struct RawLayout {
  std::optional<DType> dtype;
  std::optional<Shape> shape;  ///< One axis may be -1.
};

struct NamedTensor {
  std::string name;  ///< Printable UTF-8, and unique in its file. Empty in a file that holds one unnamed tensor.
  Tensor tensor;
};

/// Every tensor in a file, mapped rather than copied where the format allows. Nothing in the file is executed.
/// There is at least one, and none is left out: a tensor that cannot be read gets the whole file refused.
std::vector<NamedTensor> read_tensors(const std::string& path, const RawLayout& layout = {});

/// The same for a file's content, which need not be on a disk.
std::vector<NamedTensor> parse_tensors(const std::string& path, const Bytes& file, const RawLayout& layout = {});

/// Whether the file is bare elements, so that reading it needs a dtype. A pipe is judged by its name alone, since
/// it can be read only once.
bool is_raw(const std::string& path);

/// Whether a file met in a folder is worth comparing: it is not hidden, and has the extension of a binary format
/// that we read, or is a text file of numbers.
bool looks_like_tensor_file(const std::string& path);

}  // namespace tileprobe
