// "matmul": a * b, over batch axes that broadcast, in the order that numeric/matmul.h states.
//
//     operands  a, b, and perhaps what the accumulators start from, which broadcasts to the result
//     dtype     the result's; the accumulators are converted to it once
//     a_trans, b_trans
//     split_k   pieces of K of this length are summed each by itself, and added from left to right
//     tf32      "nearest_even" or "nearest_away": fp32 operands are first rounded to 10 fraction bits

#include <algorithm>

#include "base/error.h"
#include "ir/operations/families.h"
#include "ir/operations/recipes.h"
#include "ir/run/step.h"
#include "numeric/matmul.h"
#include "ops/elementwise.h"

namespace tileprobe::ir {
namespace product {
namespace {

constexpr std::string_view kTransposes[] = {"a_trans", "b_trans"};

/// Turns an operand's extents as they are stored into those that are multiplied, and back.
Shape oriented(Shape shape, const Attributes& attributes, std::size_t operand) {
  if (operand < 2 && attributes.flag(kTransposes[operand])) std::iter_swap(shape.end() - 2, shape.end() - 1);
  return shape;
}

Shape result_shape(const Signature& signature) {
  const Type &left = signature.operands[0], &right = signature.operands[1];
  const std::size_t rank = left.shape.size();
  if (rank < 2 || right.shape.size() != rank) refuse("its operands must have one rank, of 2 or more");
  const Shape a = oriented(left.shape, signature.attributes, 0), b = oriented(right.shape, signature.attributes, 1);
  Shape shape = a;
  shape.back() = b.back();
  bool fits = a.back() == b[rank - 2];
  for (std::size_t axis = 0; axis + 2 < rank; ++axis) {
    if (a[axis] == 1) shape[axis] = b[axis];
    fits &= b[axis] == 1 || b[axis] == shape[axis];
  }
  if (!fits) refuse("the shapes {} and {} cannot be multiplied", to_string(a), to_string(b));
  return shape;
}

Types infer_matmul(const Signature& signature) {
  const Attributes& attributes = signature.attributes;
  const Types& operands = signature.operands;
  const DType dtype = attributes.dtype("dtype");
  if (std::ranges::any_of(operands, &Type::is_dynamic)) refuse("its operands' shapes must be static");
  if (!accumulator_of(operands[0].dtype, operands[1].dtype, dtype) ||
      std::min(bits(dtype), bits(operands.back().dtype)) < 8)
    refuse("it is not defined from {} and {} to {}", name(operands[0].dtype), name(operands[1].dtype), name(dtype));
  const Shape shape = result_shape(signature);
  if (operands.size() > 2) {
    const auto stretches = [](std::int64_t extent, std::int64_t wanted) { return extent == 1 || extent == wanted; };
    const Shape& start = operands[2].shape;
    if (start.size() > shape.size() || !std::equal(start.rbegin(), start.rend(), shape.rbegin(), stretches))
      refuse("a start of shape {} does not broadcast to {}", to_string(start), to_string(shape));
  }
  if (attributes.has("split_k") && attributes.integer("split_k") < 1) refuse("`split_k` must be positive");
  if (attributes.has("split_k") && dtype != DType::f32 && dtype != DType::f64 && dtype != DType::i32)
    refuse("pieces of K cannot be added in {}", name(dtype));
  if (attributes.has("tf32") && attributes.text("tf32") != "nearest_even" && attributes.text("tf32") != "nearest_away")
    refuse("`{}` is no value of `tf32`", attributes.text("tf32"));
  return {{dtype, shape}};
}

Tensor rounded_to_tf32(const Tensor& tensor, bool ties_to_even) {
  constexpr std::uint32_t kUnit = 1 << 13, kExponent = 0x7F80'0000;
  Tensor copy = tensor.clone();
  for (std::uint32_t& code : std::span(mutable_data<std::uint32_t>(copy), copy.count())) {
    if ((code & kExponent) == kExponent) continue;
    code = (code + kUnit / 2 - (ties_to_even && (code & kUnit) == 0 ? 1 : 0)) & -kUnit;
  }
  return copy;
}

/// An operand as it is multiplied, stretched to these extents.
Tensor taken_as(Step& step, std::size_t operand, const Shape& extents) {
  const Attributes& attributes = step.attributes();
  Shape box = oriented({extents.end() - std::ssize(step.shape(operand)), extents.end()}, attributes, operand);
  std::ranges::transform(box, step.shape(operand), box.begin(), std::ranges::min);
  Tensor tensor = step.input(operand, box);
  if (operand < 2 && tensor.dtype == DType::f32 && attributes.has("tf32"))
    tensor = rounded_to_tf32(tensor, attributes.text("tf32") == "nearest_even");
  tensor.shape = oriented(std::move(tensor.shape), attributes, operand);
  tensor.strides = oriented(std::move(tensor.strides), attributes, operand);
  return tensor.shape == extents ? tensor : broadcast_to(tensor, extents);
}

Matrix matrix_at(const Tensor& tensor, std::int64_t batch) {
  if (tensor.data == nullptr) return {tensor.dtype};
  const std::size_t rank = tensor.shape.size();
  std::int64_t offset = 0;
  for (std::size_t axis = rank - 2; axis-- > 0; batch /= tensor.shape[axis])
    offset += batch % tensor.shape[axis] * tensor.strides[axis];
  return {tensor.dtype, tensor.data + offset * (bits(tensor.dtype) / 8), tensor.strides[rank - 2],
          tensor.strides.back()};
}

/// The product over `depth` of K, from `first` on.
void multiply_piece(const Tensor& result, const Tensor& a, const Tensor& b, const Tensor& start, std::int64_t first,
                    std::int64_t depth) {
  const ProductForm form{result.shape.end()[-2], depth, result.shape.back(), result.dtype};
  std::vector<Product> batch(result.count() / (form.rows * form.columns));
  for (std::int64_t i = 0; i < std::ssize(batch); ++i) {
    batch[i] = {matrix_at(a, i).from(0, first), matrix_at(b, i).from(first, 0), matrix_at(start, i),
                mutable_data(result) + bytes_of(result.dtype, i * form.rows * form.columns)};
  }
  multiply(form, batch);
}

void matmul(Step& step) {
  const Attributes& attributes = step.attributes();
  const auto [a, b, start] = factors_of(step);
  const std::int64_t depth = a.shape.back();
  Shape valid = a.shape;
  valid.back() = b.shape.back();
  const Tensor result = step.output(valid);
  if (result.count() == 0) return;

  const std::int64_t piece = attributes.has("split_k") ? std::min(attributes.integer("split_k"), depth) : depth;
  multiply_piece(result, a, b, start, 0, piece);
  for (std::int64_t first = piece; first < depth; first += piece) {
    const Tensor part = allocate(result.dtype, valid);
    multiply_piece(part, a, b, {}, first, std::min(piece, depth - first));
    const Input terms[] = {{result.data}, {part.data}};
    apply(Op::add, result.dtype, mutable_data(result), terms, result.count());
  }
}

constexpr Operation kRows[] = {{"matmul", 2, 3, infer_matmul, matmul, Spread::product}};

}  // namespace
}  // namespace product

/// The valid K is a's. What b lacks of it is padding, and what b has beyond it is left out.
Factors factors_of(Step& step) {
  using product::oriented, product::taken_as;
  Shape left = oriented(step.valid(0), step.attributes(), 0), right = oriented(step.valid(1), step.attributes(), 1);
  right.end()[-2] = left.back();
  for (std::size_t axis = 0; axis + 2 < left.size(); ++axis)
    left[axis] = right[axis] = step.shape(0)[axis] == 1 && step.shape(1)[axis] != 1 ? right[axis] : left[axis];
  Shape valid = left;
  valid.back() = right.back();
  return {taken_as(step, 0, left), taken_as(step, 1, right),
          step.operand_count() > 2 ? taken_as(step, 2, valid) : Tensor{}};
}

Operations product_operations() { return product::kRows; }

}  // namespace tileprobe::ir
