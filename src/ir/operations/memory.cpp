// Reading parts of tensors, naming them, and writing into them.

#include <fmt/core.h>

#include "base/error.h"
#include "ir/operations/bounds.h"
#include "ir/operations/families.h"
#include "ir/run/state.h"
#include "numeric/cast.h"

namespace tileprobe::ir {
namespace memory {
namespace {

Types infer_view(const Signature& signature) {
  const Type& source = signature.operands.front();
  signature.require_one_for_each_axis("shape", source.shape.size());
  signature.require_one_for_each_axis("offsets", source.shape.size());
  return {{source.dtype, signature.shape_attribute()}};
}

/// What is left of some extents from the offsets on, within a shape.
Shape rest_of(const Shape& extents, const Shape& offsets, const Shape& shape) {
  Shape rest = shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    rest[axis] = offsets[axis] < extents[axis] - shape[axis] ? shape[axis]
                                                             : std::max<std::int64_t>(extents[axis] - offsets[axis], 0);
  return rest;
}

/// For a view that declares more valid than its source holds.
Held view_with_garbage(Step& step, const Box& box) {
  State& state = step.state();
  const Held& source = step.held(0);
  const Argument* argument = state.argument_of(step.node().operands.front());
  const bool is_outside = argument != nullptr && !within_bounds(step, box, check::kViewOverread);
  const Origin origin =
      is_outside ? Origin{.kind = Origin::Kind::beyond_tensor,
                          .maker = step.node().site,
                          .region = static_cast<std::int32_t>(argument->region)}
                 : Origin{.kind = Origin::Kind::pad_garbage, .maker = source.site, .reader = step.node().site};
  Held result = state.garbage(source.data.dtype, box.extents, origin);
  const Box known = clipped(box, source.data.shape);
  result.data = packed(result.data);
  if (count_of(known.extents) == 0) return result;
  Box place = known;
  for (std::size_t axis = 0; axis < place.offsets.size(); ++axis) place.offsets[axis] -= box.offsets[axis];
  copy_into(slice(result.data, place), slice(source.data, known));
  if (result.is_marked()) copy_into(slice(result.marks = packed(result.marks), place), slice(marks_of(source), known));
  return result;
}

/// A temporary is copied whole if it is written while a view shares its memory. An argument never is.
bool spares_a_larger_copy(const Step& step, const Tensor& part) {
  const Value source = step.node().operands.front();
  return step.state().is_ever_written(source) && step.state().argument_of(source) == nullptr &&
         2 * part.count() < step.held(0).data.count();
}

void view(Step& step) {
  const Held& source = step.held(0);
  const Shape shape = step.integers("shape"), offsets = step.integers("offsets");
  count_of(shape);
  const Box box{offsets,
                step.attributes().has("valid") ? step.valid_within(shape) : rest_of(source.valid, offsets, shape)};
  const Box known = clipped({offsets, shape}, source.data.shape);
  step.note_read(0, clipped(box, source.shape));

  Held result;
  if (count_of(box.extents) == 0) {
    result.data = allocate(source.data.dtype, box.extents);
  } else if (known.offsets != offsets || !std::ranges::equal(box.extents, known.extents, std::less_equal())) {
    result = view_with_garbage(step, box);
  } else {
    result.data = slice(source.data, known);
    if (spares_a_larger_copy(step, result.data)) result.data = result.data.clone();
    if (source.is_marked()) result.marks = kept_if_any(slice(source.marks, known));
  }
  result.shape = shape;
  result.valid = box.extents;
  step.set(std::move(result));
}

Types infer_alias(const Signature& signature) {
  return {{signature.operands.front().dtype, signature.shape_attribute()}};
}

void alias(Step& step) {
  const Shape shape = step.integers("shape");
  if (count_of(shape) != count_of(step.shape(0)))
    refuse("{} has the shape {}, and cannot be seen as {}", step.describe(0), to_string(step.shape(0)),
           to_string(shape));
  step.state().set_alias(step.node().results.front(), step.node().operands.front(), shape);
  if (step.attributes().has("valid")) step.state().set_valid(step.node().results.front(), step.valid_within(shape));
}

Types infer_set_valid(const Signature& signature) {
  signature.require_one_for_each_axis("valid", signature.operands.front().shape.size());
  return {};
}

void set_valid(Step& step) { step.state().set_valid(step.node().operands.front(), step.valid_within(step.shape(0))); }

Types infer_copy(const Signature& signature) {
  return {{signature.operands.front().dtype, signature.operands.front().shape}};
}

Held copy_of(Step& step, std::size_t operand) {
  step.note_read(operand, {Shape(step.shape(operand).size()), step.valid(operand)});
  return step.held(operand);
}

void copy(Step& step) { step.state().set(step.node().results.front(), copy_of(step, 0)); }

Tensor converted(Tensor tensor, DType dtype) {
  if (tensor.dtype == dtype) return tensor;
  Tensor result = allocate(dtype, tensor.shape);
  cast(dtype, mutable_data(result), tensor.dtype, packed(tensor).data, tensor.count(), {});
  return result;
}

/// Copies or adds the valid box of operand 1 into operand 0.
void put(Step& step, const Shape& offsets, bool adds) {
  const Tensor target = step.target(), source = converted(step.input(1), target.dtype);
  const Box wanted{offsets, source.shape}, box = clipped(wanted, target.shape);
  within_bounds(step, wanted);
  if (count_of(box.extents) == 0) return;
  Box part = box;
  for (std::size_t axis = 0; axis < offsets.size(); ++axis) part.offsets[axis] -= offsets[axis];
  const Tensor to = slice(target, box), from = slice(source, part);
  if (adds) {
    const Tensor sums = packed(to);
    step.combining(Op::add, to.dtype)(mutable_data(sums), packed(from).data, sums.count());
    if (sums.data != to.data) copy_into(to, sums);
  } else if (to.data != from.data) {
    copy_into(to, from);
  }
  step.wrote(box, adds);
}

Types infer_copy_out(const Signature& signature) {
  const Types& operands = signature.operands;
  if (operands[1].dtype != DType::f32 || !is_float(operands[0].dtype)) std::ignore = signature.common_dtype();
  std::ignore = signature.attributes.flag("atomic");
  for (const Type& operand : signature.operands) signature.require_one_for_each_axis("offsets", operand.shape.size());
  return {};
}

Types infer_assemble(const Signature& signature) {
  std::ignore = signature.common_dtype();
  return infer_copy_out(signature);
}

void assemble(Step& step) { put(step, step.integers("offsets"), step.attributes().flag("atomic")); }

/// Nothing checks a result against the parameter that it is moved into, so one that is unlike it is written as the
/// bytes that it is.
void move_as_bytes(Step& step) {
  const Tensor target = step.target(), source = packed(step.input(1));
  const std::int64_t room = target.count(), count = source.count() * bits(source.dtype) / bits(target.dtype);
  if (source.dtype != target.dtype) {
    step.fault(check::kResultType, 0, [&] {
      return Wording{.message = fmt::format("a result of {} is moved into {}, which is {}", name(source.dtype),
                                            step.describe(0), name(target.dtype)),
                     .label = "writes its bytes unconverted",
                     .fix = "cast the result first"};
    });
  } else if (count > room) {
    within_bounds(step,
                  {Shape(target.shape.size()),
                   source.shape.size() == target.shape.size() ? source.shape : Shape(target.shape.size(), count)});
  }
  const Shape flat{std::min(count, room)};
  if (target.data != source.data)
    copy_into(Tensor::over(target.dtype, flat, target.data), Tensor::over(target.dtype, flat, source.data));
  if (!step.moves_marks())
    step.state().note({step.node(), step.state().owner_of(step.node().operands.front()), {room}, {{0}, flat}, true});
}

void move(Step& step) {
  State& state = step.state();
  const Value target = step.node().operands.front();
  if (state.argument_of(target) != nullptr || state.usage.is_aliased[target]) {
    const bool is_alike =
        step.held(0).data.dtype == step.held(1).data.dtype && step.valid(1).size() == step.shape(0).size();
    const bool is_reshaped = step.valid(1) != step.shape(0) && count_of(step.valid(1)) == count_of(step.shape(0));
    return is_alike && !is_reshaped ? put(step, Shape(step.shape(0).size()), false) : move_as_bytes(step);
  }
  const Type& type = state.graph.type(target);
  Held value = copy_of(step, 1);
  if (!type.admits(value.data.dtype, value.shape)) {
    refuse("{} is {} of shape {}, and cannot stand for {} of shape {} here", step.describe(0), name(type.dtype),
           to_string(type.shape), name(value.data.dtype), to_string(value.shape));
  }
  const Box all{Shape(value.shape.size()), value.shape};
  state.set(target, std::move(value));
  state.note({step.node(), target, all.extents, all, true});
}

// clang-format off
constexpr Operation kRows[] = {
    {"view",     1, 1, infer_view,  view},
    {"copy_in",  1, 1, infer_view,  view},
    {"alias",    1, 1, infer_alias, alias},
    {"set_valid", 1, 1, infer_set_valid, set_valid, Spread::by_itself, 0, true},
    {"bind",     1, 1, infer_copy,  copy},
    {"clone",    1, 1, infer_copy,  copy},
    {"move",     2, 2, [](const Signature&) { return Types{}; }, move, Spread::with_data, 0, true},
    {"assemble", 2, 2, infer_assemble, assemble, Spread::with_data, 0, true},
    {"copy_out", 2, 2, infer_copy_out, assemble, Spread::with_data, 0, true},
};
// clang-format on

}  // namespace
}  // namespace memory

Operations memory_operations() { return memory::kRows; }

}  // namespace tileprobe::ir
