#pragma once

// Making tensors, and looking at them in other ways. Only `allocate`, `packed` and `reshaped` may take memory.

#include <algorithm>
#include <array>
#include <span>

#include "tensor/tensor.h"

namespace tileprobe {

inline constexpr std::size_t kMaxRank = 16;

/// A block of a tensor's indices.
struct Box {
  Shape offsets;
  Shape extents;
};

/// Refuses a negative extent, and a product that is too large.
std::int64_t count_of(const Shape& shape);

/// Row-major, and not initialised.
Tensor allocate(DType dtype, Shape shape);

/// The memory of a tensor that the caller allocated, or was given to write.
template <typename T = std::byte>
T* mutable_data(const Tensor& tensor) {
  return reinterpret_cast<T*>(const_cast<std::byte*>(tensor.data));
}

template <typename T>
const T* data_as(const Tensor& tensor) {
  return reinterpret_cast<const T*>(tensor.data);
}

/// One element that stands for all.
Tensor repeated(DType dtype, Shape shape, double value);
Tensor repeated_code(DType dtype, Shape shape, std::uint64_t code);

/// The box must lie inside the tensor.
Tensor slice(const Tensor& tensor, const Box& box);
Tensor crop(const Tensor& tensor, const Shape& extents);

/// Axis i of the result is axis `axes[i]` of the tensor.
Tensor permuted(const Tensor& tensor, const Shape& axes);
Tensor with_axis_last(const Tensor& tensor, std::size_t axis);

/// Adds leading axes, and stretches those of extent 1.
Tensor broadcast_to(const Tensor& tensor, const Shape& shape);

/// The tensor itself if it is row-major, and otherwise a row-major copy.
Tensor packed(const Tensor& tensor);
Tensor reshaped(const Tensor& tensor, Shape shape);

/// The two have one type and one shape, and do not overlap.
void copy_into(const Tensor& to, const Tensor& from);

/// Walks tensors of one shape together, in row-major order. A row is as many trailing axes as all of them step
/// through evenly.
class Rows {
 public:
  static constexpr std::size_t kMaxTensors = 4;
  using Offsets = std::array<std::int64_t, kMaxTensors>;

  explicit Rows(std::span<const Tensor> tensors);

  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] std::int64_t length() const { return length_; }
  /// Between the elements of a row.
  [[nodiscard]] std::int64_t step(std::size_t tensor) const { return steps_[tensor]; }

  /// Where a row starts in each tensor, in elements.
  [[nodiscard]] Offsets offsets(std::int64_t row) const;

 private:
  std::int64_t count_ = 1;
  std::int64_t length_ = 1;
  std::size_t rank_ = 0;
  Offsets steps_{};
  std::array<std::int64_t, kMaxRank> extents_{};  // Innermost first.
  std::array<Offsets, kMaxRank> strides_{};
};

}  // namespace tileprobe
