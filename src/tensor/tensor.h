#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "numeric/dtype.h"

namespace tileprobe {

using Shape = std::vector<std::int64_t>;

/// A read-only strided view, which keeps its storage alive.
struct Tensor {
  DType dtype = DType::f32;
  Shape shape;
  Shape strides;  ///< In elements; may be zero or negative.
  const std::byte* data = nullptr;
  std::shared_ptr<const void> owner;

  /// A row-major view.
  static Tensor over(DType dtype, Shape shape, const void* data, std::shared_ptr<const void> owner = {});

  [[nodiscard]] std::int64_t count() const;
  [[nodiscard]] bool contiguous() const;

  /// Where the element with this row-major index lies, in elements from `data`.
  [[nodiscard]] std::int64_t offset_of(std::int64_t flat) const;
  [[nodiscard]] double at(std::int64_t flat) const;

  /// Converts `length` elements, from the row-major index `first` on, into a contiguous array of `to`.
  void read(std::int64_t first, std::int64_t length, DType to, void* out) const;

  /// A row-major copy that owns its storage.
  [[nodiscard]] Tensor clone() const;
};

Shape coordinates_of(const Shape& shape, std::int64_t flat);

/// "[4, 64]"
std::string to_string(const Shape& shape);

}  // namespace tileprobe
