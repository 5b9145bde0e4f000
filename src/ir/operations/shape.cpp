// The same elements in another arrangement.

#include <numeric>

#include "base/error.h"
#include "ir/operations/creation.h"
#include "ir/operations/families.h"
#include "ir/run/state.h"

namespace tileprobe::ir {
namespace arranging {
namespace {

const Type& static_source(const Signature& signature) {
  const Type& source = signature.operands.front();
  if (source.is_dynamic()) refuse("its operand's shape must be static");
  return source;
}

/// The attribute "shape", which must be static.
Types with_given_shape(const Signature& signature) {
  std::ignore = signature.attributes.integers("shape");
  return {{signature.operands.front().dtype, signature.shape_attribute()}};
}

Types infer_reshape(const Signature& signature) {
  Types result = with_given_shape(signature);
  const Type& source = signature.operands.front();
  if (!source.is_dynamic() && count_of(source.shape) != count_of(result[0].shape))
    refuse("the shapes {} and {} differ in size", to_string(source.shape), to_string(result[0].shape));
  return result;
}

/// Where both valid boxes hold as many elements, one fills the other in order. Otherwise padding becomes data, unless
/// the valid shape leaves it out.
void reshape(Step& step) {
  const Shape& shape = step.result_type().shape;
  if (count_of(step.shape(0)) != count_of(shape))
    refuse("the shapes {} and {} differ in size", to_string(step.shape(0)), to_string(shape));
  const Shape valid = step.valid_within(shape);
  if (count_of(valid) == count_of(step.valid(0))) return step.set_output(reshaped(step.input(0), valid));
  step.set_output(crop(reshaped(step.input(0, step.shape(0)), shape), valid));
}

Shape rescaled(Shape shape, DType from, DType to) {
  shape.back() = shape.back() * bits(from) / bits(to);
  return shape;
}

Types infer_bitcast(const Signature& signature) {
  const Type& source = static_source(signature);
  const DType dtype = signature.attributes.dtype("dtype");
  if (source.shape.empty() || source.shape.back() * bits(source.dtype) % std::max(bits(dtype), 8) != 0)
    refuse("a row of {} of shape {} is no whole number of {}", name(source.dtype), to_string(source.shape),
           name(dtype));
  return {{dtype, rescaled(source.shape, source.dtype, dtype)}};
}

void bitcast(Step& step) {
  const DType from = step.held(0).data.dtype, to = step.result_type().dtype;
  Shape extents = step.valid(0);
  const int unit = std::max({bits(from), bits(to), 8}) / bits(from);
  extents.back() -= extents.back() % unit;
  const Shape shape = rescaled(extents, from, to);
  const Tensor source = packed(step.input(0, extents));
  if (!step.moves_marks()) return step.set_output(Tensor::over(to, shape, source.data, source.owner));
  Mark* const marks = mutable_data<Mark>(step.output(shape));
  for (std::int64_t i = 0, count = count_of(shape); i < count; ++i) {
    const Mark* const first = data_as<Mark>(source) + i * bits(to) / bits(from);
    marks[i] = *std::max_element(first, first + std::max(bits(to) / bits(from), 1));
  }
}

Types infer_permute(const Signature& signature) {
  const Type& source = signature.operands.front();
  Shape axes = signature.attributes.integers("axes"), all(source.shape.size());
  std::iota(all.begin(), all.end(), 0);
  if (!std::ranges::is_permutation(axes, all)) refuse("{} is no order of {} axes", to_string(axes), all.size());
  for (std::int64_t& axis : axes) axis = source.shape[axis];
  return {{source.dtype, axes}};
}

void permute(Step& step) { step.set_output(permuted(step.input(0), step.integers("axes"))); }

Types infer_expand(const Signature& signature) {
  Types result = with_given_shape(signature);
  const Shape &from = static_source(signature).shape, &to = result[0].shape;
  if (!std::ranges::equal(from, to, [](auto extent, auto wanted) { return extent == 1 || extent == wanted; }))
    refuse("the shape {} does not expand to {}", to_string(from), to_string(to));
  return result;
}

void expand(Step& step) {
  const Shape& shape = step.result_type().shape;
  Shape valid = step.valid_within(shape), taken = valid;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (step.shape(0)[axis] != shape[axis]) {
      taken[axis] = 1;
    } else if (!step.attributes().has("valid")) {
      taken[axis] = valid[axis] = step.valid(0)[axis];
    }
  }
  step.set_output(broadcast_to(step.input(0, taken), valid));
}

Types infer_concat(const Signature& signature) {
  const std::size_t axis = signature.axis();
  Shape result = static_source(signature).shape;
  result[axis] = 0;
  for (const Type& part : signature.operands) {
    Shape others = part.shape;
    if (others.size() == result.size()) others[axis] = result[axis];
    if (part.is_dynamic() || others != result)
      refuse("a part of shape {} does not fit the others", to_string(part.shape));
    result[axis] += part.shape[axis];
  }
  return {{signature.common_dtype(), result}};
}

/// Each part lies where the static shapes put it, and the valid box is the least that holds all of theirs.
void concat(Step& step) {
  const std::size_t axis = step.axis();
  Shape valid(step.shape(0).size());
  std::int64_t start = 0;
  for (std::size_t i = 0; i < step.operand_count(); start += step.shape(i++)[axis]) {
    Shape reach = step.valid(i);
    if (reach[axis] > 0) reach[axis] += start;
    std::ranges::transform(valid, reach, valid.begin(), std::ranges::max);
  }
  const Tensor result = step.output(valid);
  Box box{Shape(valid.size()), valid};
  for (std::size_t i = 0; i < step.operand_count() && box.offsets[axis] < valid[axis]; ++i) {
    box.extents[axis] = std::min(step.shape(i)[axis], valid[axis] - box.offsets[axis]);
    copy_into(slice(result, box), step.input(i, box.extents));
    box.offsets[axis] += box.extents[axis];
  }
}

Types infer_pad(const Signature& signature) {
  require_number(signature, "value");
  Types result = with_given_shape(signature);
  const Shape& from = static_source(signature).shape;
  if (!std::ranges::equal(from, result[0].shape, std::less_equal()))
    refuse("the shape {} does not lie within {}", to_string(from), to_string(result[0].shape));
  return result;
}

void pad(Step& step) {
  const Tensor result = step.output(step.valid_within(step.result_type().shape));
  Shape kept = step.valid(0);
  std::ranges::transform(kept, result.shape, kept.begin(), std::ranges::min);
  copy_into(result, step.moves_marks() ? repeated_code(kMarkType, result.shape, 0)
                                       : filled_with(step, "value", result.dtype, result.shape));
  copy_into(crop(result, kept), step.input(0, kept));
}

// clang-format off
constexpr Operation kRows[] = {
    {"reshape", 1, 1,               infer_reshape, reshape, Spread::with_data},
    {"bitcast", 1, 1,               infer_bitcast, bitcast, Spread::with_data},
    {"permute", 1, 1,               infer_permute, permute, Spread::with_data},
    {"expand",  1, 1,               infer_expand,  expand,  Spread::with_data},
    {"concat",  1, Operation::kAny, infer_concat,  concat,  Spread::with_data},
    {"pad",     1, 1,               infer_pad,     pad,     Spread::with_data},
};
// clang-format on

}  // namespace
}  // namespace arranging

Operations shape_operations() { return arranging::kRows; }

}  // namespace tileprobe::ir
