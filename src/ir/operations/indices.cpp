#include "ir/operations/indices.h"

#include <cstring>

#include "base/error.h"

namespace tileprobe::ir {

DType whole_bytes(const Signature& signature) {
  const DType dtype = signature.operands[0].dtype;
  if (bits(dtype) < 8) refuse("it does not take {}", name(dtype));
  return dtype;
}

void require_indices(const Signature& signature, std::size_t operand) {
  const DType dtype = signature.operands[operand].dtype;
  if (is_float(dtype) || dtype == DType::boolean) {
    refuse("indices must be integers, not {}", name(dtype));
  }
}

void require_cover(const Signature& signature, std::size_t operand, std::size_t indices,
                   std::optional<std::size_t> free_axis) {
  const Shape &shape = signature.operands[operand].shape, &needed = signature.operands[indices].shape;
  bool covers = shape.size() == needed.size();
  for (std::size_t axis = 0; covers && axis < shape.size(); ++axis) {
    covers = axis == free_axis || shape[axis] == kDynamic || shape[axis] >= needed[axis];
  }
  if (!covers) {
    refuse("indices of shape {} do not suit the shape {}", to_string(needed), to_string(shape));
  }
}

Shape reduced_shape(Shape shape, std::size_t axis, const Attributes& attributes) {
  return spliced(std::move(shape), axis, 1, attributes.flag("keepdim") ? Shape{1} : Shape{});
}

Shape spliced(Shape shape, std::size_t axis, std::size_t count, const Shape& middle) {
  const auto first = shape.begin() + static_cast<std::ptrdiff_t>(axis);
  shape.insert(shape.erase(first, first + static_cast<std::ptrdiff_t>(count)), middle.begin(), middle.end());
  return shape;
}

Indices take_indices(Step& step, std::size_t operand, const Shape& extents, const IndexedAxes& axes) {
  const Tensor tensor = step.input(operand, extents);
  Indices indices{.values = std::vector<std::int64_t>(tensor.count())};
  if (!indices.values.empty()) tensor.read(0, tensor.count(), DType::i64, indices.values.data());

  const bool skips_negative = step.attributes().flag("skips_negative");
  std::int64_t strays = 0, first_place = 0, first_stray = 0;
  for (std::int64_t place = 0; place < std::ssize(indices.values); ++place) {
    std::int64_t& index = indices.values[place];
    if (index >= 0 && index < axes.extent) {
      indices.reach = std::max(indices.reach, index + 1);
      continue;
    }
    if ((index >= 0 || !skips_negative) && strays++ == 0) {
      first_place = place;
      first_stray = index;
    }
    index = Indices::kNowhere;
    indices.has_gaps = true;
  }
  if (strays == 0) return indices;
  step.fault(check::kIndexOutOfRange, 0, [&] {
    const std::string where = axes.count == 1 ? fmt::format("axis {}", axes.first)
                                              : fmt::format("axes {} to {}", axes.first, axes.first + axes.count - 1);
    return Wording{
        .message = fmt::format("index {} lies outside the extent {} of {} of {}", first_stray, axes.extent, where,
                               step.describe(0)),
        .label = fmt::format("takes {} from position {} of its indices", first_stray,
                             to_string(coordinates_of(extents, first_place))),
        .seen = fmt::format("{} of {} indices are not in [0, {})", strays, indices.values.size(), axes.extent),
        .fix = first_stray < 0 ? "a negative index does not count from the end: add the extent to it"
                               : "keep the indices below the extent; a view must not cut the axis that is indexed",
    };
  });
  return indices;
}

Mover::Mover(const Tensor& to, const Tensor& from, Combine combine)
    : rows_(std::array{to, from}),
      size_(bits(to.dtype) / 8),
      to_(mutable_data(to)),
      from_(from.data),
      combine_(std::move(combine)) {}

void Mover::move_slice(std::int64_t to, std::int64_t from) const {
  const std::int64_t run = rows_.step(0) == 1 && rows_.step(1) == 1 ? rows_.length() : 1;
  for (std::int64_t row = 0; row < rows_.count(); ++row) {
    const Rows::Offsets start = rows_.offsets(row);
    for (std::int64_t i = 0; i < rows_.length(); i += run) {
      move_run(to + start[0] + i * rows_.step(0), from + start[1] + i * rows_.step(1), run);
    }
  }
}

void Mover::move_run(std::int64_t to, std::int64_t from, std::int64_t count) const {
  std::byte* place = to_ + to * size_;
  if (combine_) {
    combine_(place, from_ + from * size_, count);
  } else {
    std::memmove(place, from_ + from * size_, count * size_);
  }
}

Tensor pinned(Tensor tensor, Shape shape, std::size_t axis, std::size_t count) {
  tensor.strides =
      spliced(std::move(tensor.strides), axis, count, Shape(shape.size() + count - tensor.shape.size(), 0));
  tensor.shape = std::move(shape);
  return tensor;
}

Tensor with_axes_swapped(Tensor tensor, std::size_t one, std::size_t other) {
  std::swap(tensor.shape[one], tensor.shape[other]);
  std::swap(tensor.strides[one], tensor.strides[other]);
  return tensor;
}

void set_to_zero(const Tensor& packed_tensor) {
  std::fill_n(mutable_data(packed_tensor), bytes_of(packed_tensor.dtype, packed_tensor.count()), std::byte{});
}

}  // namespace tileprobe::ir
