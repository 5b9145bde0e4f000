// Picking elements: by indices, by a step, or by their side of a diagonal. None of these packs its source.

#include <algorithm>

#include "base/error.h"
#include "ir/operations/families.h"
#include "ir/operations/indices.h"

namespace tileprobe::ir {
namespace {
namespace gathering {

/// Operand 1, as indices along the axis of operand 0. One that points into padding is no fault: it reads padding.
Indices take_sources(Step& step) {
  return take_indices(step, 1, step.valid(1), {step.axis(), step.shape(0)[step.axis()]});
}

void check_source_box(const Signature& signature) {
  for (const std::string_view key : {"offsets", "shape", "valid"}) {
    if (signature.attributes.has(key)) signature.require_one_for_each_axis(key, signature.operands[0].shape.size());
  }
}

/// A box of operand 0. It starts at the attribute "offsets", but for the axis that is indexed.
Tensor source_box(Step& step, const Shape& extents) {
  if (!step.attributes().has("offsets")) return step.input(0, extents);
  Shape offsets = step.integers("offsets"), reach = extents;
  for (std::size_t axis = 0; axis < offsets.size(); ++axis) {
    offsets[axis] = axis == step.axis() ? 0 : std::clamp<std::int64_t>(offsets[axis], 0, step.shape(0)[axis]);
    reach[axis] += offsets[axis];
  }
  return slice(step.input(0, reach), {offsets, extents});
}

Types infer_gather(const Signature& signature) {
  check_source_box(signature);
  require_indices(signature, 1);
  require_cover(signature, 0, 1, signature.axis());
  return {{whole_bytes(signature), signature.operands[1].shape}};
}

/// result[i, j] = x[i, index[i, j]], for axis 1.
void run_gather(Step& step) {
  const std::size_t axis = step.axis();
  const Shape shape = step.valid(1);
  const Indices indices = take_sources(step);
  const Tensor source = source_box(step, spliced(shape, axis, 1, {indices.reach})), result = step.output(shape);
  if (indices.has_gaps) set_to_zero(result);
  if (indices.reach == 0) return;

  const Mover mover(result, pinned(source, shape, axis));
  const Rows& rows = mover.rows();
  for (std::int64_t row = 0, place = 0; row < rows.count(); ++row) {
    const std::int64_t start = rows.offsets(row)[1];
    for (std::int64_t i = 0; i < rows.length(); ++i, ++place) {
      const std::int64_t index = indices.values[place];
      if (index != Indices::kNowhere) mover.move_run(place, start + i * rows.step(1) + index * source.strides[axis]);
    }
  }
}

Types infer_index_select(const Signature& signature) {
  require_indices(signature, 1);
  check_source_box(signature);
  const Attributes& attributes = signature.attributes;
  if (attributes.has("shape")) count_of(attributes.integers("shape"));
  const Shape shape = attributes.has("shape") ? attributes.integers("shape") : signature.operands[0].shape;
  return {{whole_bytes(signature), spliced(shape, signature.axis(), 1, signature.operands[1].shape)}};
}

/// result[i, j, k] = x[i, index[j, k]], for axis 1 and indices of rank 2. With "shape", x is only such a box of operand
/// 0.
void run_index_select(Step& step) {
  const std::size_t axis = step.axis(), index_rank = step.valid(1).size();
  const Indices indices = take_sources(step);
  const Shape valid = step.attributes().has("shape") ? step.valid_within(step.integers("shape")) : step.valid(0);
  const Tensor source = source_box(step, spliced(valid, axis, 1, {indices.reach}));
  const Tensor result = step.output(spliced(source.shape, axis, 1, step.valid(1)));
  if (indices.has_gaps) set_to_zero(result);
  if (source.count() == 0) return;

  const Shape slice_shape = spliced(source.shape, axis, 1, {});
  const Mover mover(pinned(result, slice_shape, axis, index_rank), pinned(source, slice_shape, axis));
  const std::int64_t result_stride = count_of(spliced(source.shape, 0, axis + 1, {}));
  for (std::int64_t place = 0; place < std::ssize(indices.values); ++place) {
    const std::int64_t index = indices.values[place];
    if (index != Indices::kNowhere) mover.move_slice(place * result_stride, index * source.strides[axis]);
  }
}

Types infer_decimate(const Signature& signature) {
  const std::int64_t first = signature.attributes.integer("first"), step = signature.attributes.integer("step");
  if (first < 0 || first >= step) refuse("there is no element {} of every {}", first, step);
  Shape shape = signature.operands[0].shape;
  if (std::int64_t& extent = shape[signature.axis()]; extent != kDynamic) extent /= step;
  return {{whole_bytes(signature), shape}};
}

/// Element "first" of each whole group of "step" along the axis.
void run_decimate(Step& step) {
  Tensor picked = step.input(0);
  const std::size_t axis = step.axis();
  picked.shape[axis] /= step.integer("step");
  if (picked.count() > 0) {
    picked.data += step.integer("first") * picked.strides[axis] * (bits(picked.dtype) / 8);
    picked.strides[axis] *= step.integer("step");
  }
  step.set_output(std::move(picked));
}

Types infer_triangle(const Signature& signature) {
  std::ignore = signature.attributes.expr("diagonal");
  std::ignore = signature.attributes.integer("upper");
  if (signature.operands[0].shape.size() < 2) refuse("a triangle needs two axes or more");
  return {{whole_bytes(signature), signature.operands[0].shape}};
}

/// Keeps "diagonal" and what lies above it if "upper", or else below it. The rest is zero.
void run_triangle(Step& step) {
  const Tensor input = step.input(0), result = step.output(input.shape);
  if (result.count() == 0) return;
  copy_into(result, input);
  const std::int64_t width = input.shape.back(), height = input.shape[input.shape.size() - 2];
  const std::int64_t diagonal = std::clamp(step.integer("diagonal"), -height, width), size = bits(input.dtype) / 8;
  const bool is_upper = step.integer("upper") != 0;
  for (std::int64_t row = 0, rows = result.count() / width; row < rows; ++row) {
    const std::int64_t edge = std::clamp<std::int64_t>(row % height + diagonal + (is_upper ? 0 : 1), 0, width);
    std::byte* start = mutable_data(result) + row * width * size;
    std::fill(start + (is_upper ? 0 : edge) * size, start + (is_upper ? edge : width) * size, std::byte{});
  }
}

constexpr Operation kRows[] = {
    {"gather", 2, 2, infer_gather, run_gather, Spread::with_data, 0b10},
    {"index_select", 2, 2, infer_index_select, run_index_select, Spread::with_data, 0b10},
    {"decimate", 1, 1, infer_decimate, run_decimate, Spread::with_data},
    {"triangle", 1, 1, infer_triangle, run_triangle, Spread::with_data},
};

}  // namespace gathering
}  // namespace

Operations gather_operations() { return gathering::kRows; }

}  // namespace tileprobe::ir
