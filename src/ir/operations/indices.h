#pragma once

// What the operations that work along an axis, or by indices, have in common.

#include <optional>
#include <vector>

#include "ir/run/step.h"
#include "ops/elementwise.h"

namespace tileprobe::ir {

/// The type of operand 0. Refuses one whose elements have no addresses of their own.
DType whole_bytes(const Signature& signature);

/// Refuses an operand that does not hold integers.
void require_indices(const Signature& signature, std::size_t operand);

/// Refuses an operand of another rank than the indices, or one that is shorter on any axis but `free_axis`.
void require_cover(const Signature& signature, std::size_t operand, std::size_t indices,
                   std::optional<std::size_t> free_axis);

/// Drops the axis, or leaves it with one element if the attribute "keepdim" is set.
Shape reduced_shape(Shape shape, std::size_t axis, const Attributes& attributes);

/// Puts `middle` in the place of `count` axes.
Shape spliced(Shape shape, std::size_t axis, std::size_t count, const Shape& middle);

/// The elements of a tensor of indices, in row-major order.
struct Indices {
  static constexpr std::int64_t kNowhere = -1;

  std::vector<std::int64_t> values;
  std::int64_t reach = 0;  ///< One past the largest.
  bool has_gaps = false;   ///< Whether any is `kNowhere`.
};

/// The part of operand 0 that indices count through.
struct IndexedAxes {
  std::size_t first = 0;
  std::int64_t extent = 0;
  std::size_t count = 1;
};

/// Reads the box of these extents from an operand. An index outside its axes becomes `kNowhere`. It is a fault of the
/// kernel, unless it is negative and the attribute "skips_negative" is set.
Indices take_indices(Step& step, std::size_t operand, const Shape& extents, const IndexedAxes& axes);

/// Copies elements, or combines them with those that are there.
class Mover {
 public:
  /// For slices that have the shapes and strides of these two.
  Mover(const Tensor& to, const Tensor& from, Combine combine = {});

  /// The pairs of elements in the two slices.
  [[nodiscard]] const Rows& rows() const { return rows_; }

  /// Offsets are in elements from the origins of the two tensors.
  void move_slice(std::int64_t to, std::int64_t from) const;
  void move_run(std::int64_t to, std::int64_t from, std::int64_t count = 1) const;

 private:
  Rows rows_;
  std::int64_t size_;
  std::byte* to_;
  const std::byte* from_;
  Combine combine_;
};

/// The tensor as if it had this shape and did not move along `count` axes from `axis` on.
Tensor pinned(Tensor tensor, Shape shape, std::size_t axis, std::size_t count = 1);

Tensor with_axes_swapped(Tensor tensor, std::size_t one, std::size_t other);

void set_to_zero(const Tensor& packed_tensor);

}  // namespace tileprobe::ir
