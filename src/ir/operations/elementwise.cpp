// The op table as operations, and with it comparison, selection and conversion.

#include <cstring>

#include "base/error.h"
#include "ir/operations/families.h"
#include "ir/operations/mapping.h"
#include "ir/operations/recipes.h"
#include "ir/run/step.h"
#include "numeric/mode_names.h"

namespace tileprobe::ir {
namespace elementwise {
namespace {

// In the order of `Relation`.
constexpr std::string_view kRelationNames[] = {"lt", "gt", "eq", "le", "ge", "ne"};

/// On each axis, that of the first operand which is not broadcast there. The others' are not looked at.
Shape result_valid(const Step& step) {
  const Shape& shape = step.result_type().shape;
  Shape valid = shape;
  for (std::size_t i = step.operand_count(); i-- > 0;) {
    const Held& operand = step.held(i);
    const std::size_t added = shape.size() - operand.shape.size();
    for (std::size_t axis = 0; axis < operand.shape.size(); ++axis) {
      if (operand.shape[axis] == shape[added + axis]) valid[added + axis] = operand.valid[axis];
    }
  }
  return valid;
}

void map_operands(Step& step, const RowLoop& loop) {
  const Shape valid = result_valid(step);
  std::vector<Tensor> inputs;
  inputs.reserve(step.operand_count() + 1);
  for (std::size_t i = 0; i < step.operand_count(); ++i) {
    Shape extents = step.shape(i);
    const std::size_t added = valid.size() - extents.size();
    for (std::size_t axis = 0; axis < extents.size(); ++axis)
      extents[axis] = std::min(extents[axis], valid[added + axis]);
    inputs.push_back(step.input(i, extents));
  }
  map_rows(step.output(valid), std::move(inputs), loop);
}

Types infer_op(const Signature& signature) {
  const DType dtype = signature.common_dtype();
  if (!accepts(static_cast<Op>(signature.operation.variant), dtype)) refuse("it is not defined for {}", name(dtype));
  return {{dtype, signature.broadcast_shape()}};
}

void run_op(Step& step) {
  const auto op = static_cast<Op>(step.node().operation->variant);
  map_operands(
      step, [op, dtype = step.result_type().dtype](std::byte* out, std::span<const Input> inputs, std::size_t count) {
        apply(op, dtype, out, inputs, count);
      });
}

Types infer_relation(const Signature& signature) {
  std::ignore = signature.common_dtype();
  return {{DType::boolean, signature.broadcast_shape()}};
}

void run_relation(Step& step) {
  const auto relation = static_cast<Relation>(step.node().operation->variant);
  map_operands(step, [relation, dtype = step.held(0).data.dtype](std::byte* out, std::span<const Input> inputs,
                                                                 std::size_t count) {
    relate(relation, dtype, reinterpret_cast<std::uint8_t*>(out), inputs[0], inputs[1], count);
  });
}

Types infer_where(const Signature& signature) {
  const DType dtype = signature.common_dtype(1);
  if (signature.operands[0].dtype != DType::boolean) refuse("the condition must be bool");
  if (bits(dtype) < 8) refuse("it is not defined for {}", name(dtype));
  return {{dtype, signature.broadcast_shape()}};
}

template <typename Code>
void select_codes(std::byte* out, std::span<const Input> inputs, std::size_t count) {
  const auto* condition = static_cast<const std::uint8_t*>(inputs[0].data);
  const auto *chosen = static_cast<const Code*>(inputs[1].data), *other = static_cast<const Code*>(inputs[2].data);
  const auto mask = [&](std::size_t n) { return inputs[n].broadcast ? 0 : SIZE_MAX; };
  const std::size_t masks[] = {mask(0), mask(1), mask(2)};
  for (std::size_t i = 0; i < count; ++i) {
    const Code keep = condition[i & masks[0]] != 0 ? ~Code{} : Code{};
    reinterpret_cast<Code*>(out)[i] = (chosen[i & masks[1]] & keep) | (other[i & masks[2]] & ~keep);
  }
}

void run_where(Step& step) {
  const int width = bits(step.result_type().dtype);
  map_operands(step, width == 8    ? select_codes<std::uint8_t>
                     : width == 16 ? select_codes<std::uint16_t>
                     : width == 32 ? select_codes<std::uint32_t>
                                   : select_codes<std::uint64_t>);
}

template <typename Enum>
Enum named(const Attributes& attributes, std::string_view key, std::span<const std::string_view> names) {
  if (!attributes.has(key)) return Enum{};
  const auto found = std::ranges::find(names, attributes.text(key));
  if (found == names.end()) refuse("`{}` is no value of `{}`", attributes.text(key), key);
  return static_cast<Enum>(found - names.begin());
}

CastMode mode_of(const Attributes& attributes) {
  return {named<Round>(attributes, "round", kRoundNames), named<Overflow>(attributes, "overflow", kOverflowNames)};
}

Types infer_cast(const Signature& signature) {
  mode_of(signature.attributes);
  return {{signature.attributes.dtype("dtype"), signature.broadcast_shape()}};
}

bool rounds_to_whole(const Step& step) {
  const DType dtype = step.result_type().dtype;
  return step.held(0).data.dtype == dtype && is_float(dtype) && step.attributes().has("round");
}

void run_cast(Step& step) {
  const DType from = step.held(0).data.dtype, to = step.result_type().dtype;
  const CastMode mode = mode_of(step.attributes());
  const bool to_whole = rounds_to_whole(step);
  Tensor source = step.input(0);
  // The loops take no element that stands for all.
  if (source.count() > 0 && Rows({&source, 1}).step(0) == 0) source = packed(source);
  map_rows(step.output(source.shape), {source}, [=](std::byte* out, std::span<const Input> inputs, std::size_t count) {
    if (to_whole) return round_to_whole(to, out, inputs[0].data, count, mode.round);
    cast(to, out, from, inputs[0].data, count, mode);
  });
}

std::vector<Operation> rows() {
  std::vector<Operation> all{{"where", 3, 3, infer_where, run_where}, {"cast", 1, 1, infer_cast, run_cast}};
  for (const Op op : all_ops()) {
    all.push_back({tileprobe::name(op), arity(op), arity(op), infer_op, run_op});
    all.back().variant = static_cast<int>(op);
  }
  for (std::size_t i = 0; i < std::size(kRelationNames); ++i) {
    all.push_back({kRelationNames[i], 2, 2, infer_relation, run_relation});
    all.back().variant = static_cast<int>(i);
  }
  for (Operation& row : all) row.spread = Spread::elementwise;
  return all;
}

}  // namespace
}  // namespace elementwise

flow::Recipe elementwise_recipe(const Step& step) {
  const Operation& operation = *step.node().operation;
  const DType dtype = step.result_type().dtype;
  if (operation.run == elementwise::run_op) return {flow::Kind::map, dtype, static_cast<Op>(operation.variant)};
  if (operation.run == elementwise::run_where) return {flow::Kind::select, dtype};
  if (operation.run == elementwise::run_relation)
    return {.kind = flow::Kind::relate, .dtype = dtype, .relation = static_cast<Relation>(operation.variant)};
  const CastMode mode = elementwise::mode_of(step.attributes());
  return {.kind = elementwise::rounds_to_whole(step) ? flow::Kind::whole : flow::Kind::cast,
          .dtype = dtype,
          .round = mode.round,
          .overflow = mode.overflow};
}

Operations elementwise_operations() {
  static const std::vector<Operation> all = elementwise::rows();
  return all;
}

}  // namespace tileprobe::ir
