// Tensors from nothing.

#include "ir/operations/creation.h"

#include "base/error.h"
#include "ir/operations/families.h"
#include "ir/run/state.h"
#include "numeric/cast.h"
#include "ops/elementwise.h"

namespace tileprobe::ir {

void require_number(const Signature& signature, std::string_view key) {
  if (std::get_if<Expr>(signature.attributes.find(key)) == nullptr) std::ignore = signature.attributes.real(key);
}

Tensor filled_with(const Step& step, std::string_view key, DType dtype, const Shape& shape) {
  std::uint64_t code = 0;
  if (const auto* real = std::get_if<double>(step.attributes().find(key))) {
    cast(dtype, &code, DType::f64, real, 1, {is_float(dtype) ? Round::nearest_even : Round::toward_zero});
  } else {
    const std::int64_t whole = step.integer(key);
    cast(dtype, &code, DType::i64, &whole, 1, {.overflow = Overflow::wrap});
  }
  return repeated_code(dtype, shape, code);
}

namespace creation {
namespace {

Types infer_declare(const Signature& signature) {
  return {{signature.attributes.dtype("dtype"), signature.shape_attribute()}};
}

/// A negative size, as the tail of nothing may have, is empty.
Shape shape_to_make(const Step& step) {
  Shape shape = step.integers("shape");
  for (std::int64_t& extent : shape) extent = std::max<std::int64_t>(extent, 0);
  count_of(shape);
  return shape;
}

void declare(Step& step) {
  Held made = step.state().garbage(step.result_type().dtype, shape_to_make(step),
                                   {.kind = Origin::Kind::unwritten, .maker = step.node().site});
  made.valid = step.valid_within(made.shape);
  step.set(std::move(made));
}

Types infer_full(const Signature& signature) {
  require_number(signature, "value");
  return infer_declare(signature);
}

void full(Step& step) {
  const Shape shape = shape_to_make(step), valid = step.valid_within(shape);
  step.set({shape, valid, filled_with(step, "value", step.result_type().dtype, valid)});
}

Types infer_iota(const Signature& signature) {
  require_number(signature, "start");
  require_number(signature, "step");
  if (signature.attributes.has("first")) std::ignore = signature.attributes.integer("first");
  const std::int64_t count = signature.attributes.integer("count");
  if (count < 0) refuse("the count {} is negative", count);
  return {{signature.attributes.dtype("dtype"), {count}}};
}

/// start + i * step in 64 bits, converted once. i counts from "first".
void iota(Step& step) {
  const auto& type = step.result_type();
  const DType wide = is_float(type.dtype) ? DType::f64 : DType::i64;
  const std::int64_t count = type.shape.front();
  const Tensor values = allocate(wide, type.shape);
  const auto first = static_cast<double>(step.attributes().has("first") ? step.integer("first") : 0);
  for (std::int64_t i = 0; i < count; ++i) store(wide, mutable_data(values), i, first + static_cast<double>(i));
  const Tensor stride = filled_with(step, "step", wide, {}), start = filled_with(step, "start", wide, {});
  const Input inputs[] = {{values.data}, {stride.data, true}, {start.data, true}};
  apply(Op::mul_add, wide, mutable_data(values), inputs, count);
  cast(type.dtype, mutable_data(step.output(type.shape)), wide, values.data, count, {.overflow = Overflow::wrap});
}

constexpr Operation kRows[] = {
    {"declare", 0, 0, infer_declare, declare},
    {"full", 0, 0, infer_full, full},
    {"iota", 0, 0, infer_iota, iota},
};

}  // namespace
}  // namespace creation

Operations creation_operations() { return creation::kRows; }

}  // namespace tileprobe::ir
