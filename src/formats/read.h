#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tensor/tensor.h"

namespace tileprobe {

/// What a raw file cannot say about itself.
struct RawLayout {
  std::optional<DType> dtype;
  std::optional<Shape> shape;  ///< One axis may be -1.
};

struct NamedTensor {
  std::string name;  ///< Empty in a file that holds one unnamed tensor.
  Tensor tensor;
};

/// Every tensor in a file, mapped rather than copied where the format allows. Nothing in the file is executed.
std::vector<NamedTensor> read_tensors(const std::string& path, const RawLayout& layout = {});

/// Whether the file is bare elements, so that reading it needs a dtype.
bool is_raw(const std::string& path);

}  // namespace tileprobe
