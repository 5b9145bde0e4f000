#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "base/file.h"
#include "tensor/tensor.h"

// From a file's bytes to a tensor's elements: what all readers share.
namespace tileprobe::formats {

/// The memory that reading one file may take for what cannot be mapped.
class Copies {
 public:
  explicit Copies(const Bytes& file);

  /// `size` aligned bytes, as `fill` writes them.
  Bytes make(std::size_t size, const std::function<void(char*)>& fill);

 private:
  std::size_t allowance_;
};

/// The number of elements. Refuses a negative axis, and a rank or a count past the limits.
std::int64_t checked_count(const Shape& shape);

/// The shape that holds `count` elements, with its -1 worked out; nothing if there is none.
std::optional<Shape> fit_shape(Shape shape, std::int64_t count);

/// The same elements, aligned and little-endian. They are copied only if they are not so already.
Bytes native_elements(const Bytes& elements, DType dtype, std::endian order, Copies& copies);

/// A row-major tensor over native elements, which must be exactly as many as the shape needs.
Tensor dense_tensor(const Bytes& elements, DType dtype, const Shape& shape);

}  // namespace tileprobe::formats
