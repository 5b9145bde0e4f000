// Shuffles along the last axis. A row that is twice as long as the others is the stream: its even elements belong to
// one row, and its odd elements to another. Only valid elements take part.

#include "base/error.h"
#include "ir/operations/families.h"
#include "ir/run/step.h"

namespace tileprobe::ir {
namespace shuffles {
namespace {

Shape with_width(Shape shape, std::int64_t width) {
  shape.back() = width;
  return shape;
}

/// `width` elements of each row, `step` apart, from `first` on.
Tensor columns(const Tensor& tensor, std::int64_t first, std::int64_t width, std::int64_t step) {
  Tensor part = tensor;
  if (tensor.count() > 0) part.data += first * tensor.strides.back() * (bits(tensor.dtype) / 8);
  part.shape.back() = width;
  part.strides.back() *= step;
  return part;
}

Type common_type(const Signature& signature) {
  const Type& first = signature.operands.front();
  const DType dtype = signature.common_dtype();
  if (first.shape.empty() || first.is_dynamic() || first.shape != signature.operands.back().shape) {
    refuse("its operands must have one static shape, with at least one axis");
  }
  if (bits(dtype) < 8) refuse("it cannot move {}, which is packed", name(dtype));
  return {.dtype = dtype, .shape = first.shape};
}

/// interleave a, b: the two halves of the stream that a and b make.
Types infer_interleave(const Signature& signature) {
  const Type type = common_type(signature);
  return {type, type};
}

void run_interleave(Step& step) {
  const Shape valid = step.valid(0);
  const std::int64_t width = valid.back();
  const Tensor stream = allocate(step.input(0, valid).dtype, with_width(valid, 2 * width));
  for (const int side : {0, 1}) copy_into(columns(stream, side, width, 2), step.input(side, valid));
  for (const int side : {0, 1}) step.set_output(columns(stream, side * width, width, 1), side);
}

/// deinterleave a[, b]: the even and the odd elements of a stream, which comes whole or in halves.
Types infer_deinterleave(const Signature& signature) {
  Type type = common_type(signature);
  if (signature.operands.size() == 1) type.shape.back() /= 2;
  return {type, type};
}

void run_deinterleave(Step& step) {
  const Shape valid = step.valid(0);
  Tensor stream = step.input(0);
  if (step.operand_count() == 2) {
    const std::int64_t width = valid.back();
    stream = allocate(stream.dtype, with_width(valid, 2 * width));
    for (const int side : {0, 1}) copy_into(columns(stream, side * width, width, 1), step.input(side, valid));
  }
  for (const int side : {0, 1}) step.set_output(packed(columns(stream, side, stream.shape.back() / 2, 2)), side);
}

constexpr Operation kRows[] = {
    {"interleave", 2, 2, infer_interleave, run_interleave, Spread::with_data},
    {"deinterleave", 1, 2, infer_deinterleave, run_deinterleave, Spread::with_data},
};

}  // namespace
}  // namespace shuffles

Operations interleave_operations() { return shuffles::kRows; }

}  // namespace tileprobe::ir
