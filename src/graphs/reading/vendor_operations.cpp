#include "graphs/reading/vendor_operations.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "formats/wording.h"
#include "graphs/reading/own_body.h"
#include "graphs/vocabulary.h"
#include "ir/operation.h"
#include "tensor/layout.h"

namespace tileprobe::graphs::reading {
namespace {
namespace opcode {

using ir::Value;

constexpr std::string_view kScalar = "SCALAR", kSymbolicScalar = "DYN_SCALAR", kAttributePrefix = "op_attr_";

// clang-format off
constexpr std::string_view kUnfollowed[] = {
    "gm_acc", "relu_type", "scale_value", "trans_mode", "cmp_mode", "whereBitMode",
    "input_combine_axis", "input_combine_axis_done", "output_combine_axis", "output_combine_axis_done",
};
// Those that this file reads, and those that say only how the hardware is to do the work.
constexpr std::string_view kUnderstood[] = {
    "SCALAR", "DYN_SCALAR", "AXIS", "axis", "mode", "satmode", "trans_a", "trans_b", "has_bias", "reverseOperand",
    "cmp_operation", "shape", "START", "STEP", "SIZE", "is_upper", "decimals", "scatter_mode", "atomic_add",
    "l1_to_l0_transpose", "l1_to_l0_offset", "l1_to_l0_tile", "validShape", "EXPANDDIM", "reshape", "isInplace",
    "IS_CUBE", "IS_GLOBAL_INPUT", "INPLACE_IDX", "INPLACE_INFO", "GmTensorParamIdxInCallFunc", "SEQ_NO", "dassemble",
    "last_use", "remain_redundant_op_flag", "row_pad", "copy_in_mode", "copy_in_l1_padding_mode", "inner_value",
    "outer_value", "is_nz", "matmul_nz_attr", "act_m", "act_k", "act_n", "curH", "curW",
};
// clang-format on

bool is_truthy(const model::Attribute& attribute) {
  using enum model::Attribute::Kind;
  if (attribute.kind == list) return std::ranges::any_of(attribute.items, is_truthy);
  return attribute.kind == integer ? attribute.expression.number != 0 : attribute.kind != real || attribute.real != 0;
}

Value operand(const Computation& of, std::size_t index) {
  if (index >= of.operands.size()) refuse("it has only {} inputs", of.operands.size());
  return of.operands[index];
}

ir::Attribute number(const Computation& of, std::string_view key) {
  const model::Attribute attribute = of.lost.get(of.emitter.source(), key);
  using enum model::Attribute::Kind;
  if (attribute.kind == real) return attribute.real;
  if (attribute.kind != integer && attribute.kind != expression) refuse("its attribute {} is no number", key);
  return of.emitter.scalars.integer(attribute.expression);
}

std::int64_t whole(const Computation& of, std::string_view key) {
  return ir::Attributes{{std::string(key), number(of, key)}}.integer(key);
}

ir::Attribute scalar_of(const Computation& of) {
  return number(of, of.operation.find(kSymbolicScalar) != nullptr ? kSymbolicScalar : kScalar);
}

Value scalar_like(const Computation& of, Value other) {
  return of.emitter.constant(of.emitter.dtype(other), {}, scalar_of(of));
}

std::int64_t axis_of(const Computation& of) {
  const std::int64_t axis = whole(of, of.operation.find("op_attr_AXIS") != nullptr ? "op_attr_AXIS" : "op_attr_axis");
  const std::int64_t rank = std::ssize(of.emitter.shape(operand(of, 0)));
  if (axis < -rank || axis >= rank) refuse("it has no axis {}", axis);
  return axis < 0 ? axis + rank : axis;
}

/// The value with the extents of the result, but on the axes along which it is broadcast. A tail of one element is not:
/// its tensor is as long there as the result's.
Value spread(const Computation& of, Value value, std::int64_t expanded_axis = -1) {
  Shape extents = of.emitter.shape(value);
  if (extents.size() > of.valid.size()) refuse("{} does not broadcast to {}", to_string(extents), to_string(of.valid));
  const auto input = std::ranges::find(of.operands, value);
  const Shape& result = of.function.tensor(of.operation.outputs.front()).shape;
  const Shape& own =
      input != of.operands.end() ? of.function.tensor(of.operation.inputs[input - of.operands.begin()]).shape : extents;
  const std::size_t added = of.valid.size() - extents.size();
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const bool is_tail = own.size() == result.size() && axis < own.size() && own[axis] > 1 &&
                         own[axis] == result[axis] && std::cmp_not_equal(axis, expanded_axis);
    if (extents[axis] != 1 || is_tail) extents[axis] = of.valid[added + axis];
  }
  return of.emitter.fitted(value, extents);
}

Value mapped(const Computation& of, std::string_view name, std::vector<Value> operands) {
  for (Value& each : operands) each = spread(of, each);
  return of.emitter.add(name, std::move(operands));
}

Value plain(const Computation& of, std::string_view name) { return mapped(of, name, of.operands); }

Value with_scalar(const Computation& of, std::string_view name) {
  const Value tensor = operand(of, 0), scalar = scalar_like(of, tensor);
  const bool is_reversed = is_set(of.operation, "op_attr_reverseOperand");
  return mapped(of, name, {is_reversed ? scalar : tensor, is_reversed ? tensor : scalar});
}

Value after_scalar(const Computation& of, std::string_view name) {
  return mapped(of, name, {scalar_like(of, operand(of, 0)), operand(of, 0)});
}

Value compare(const Computation& of, std::string_view /*name*/) {
  const std::int64_t variant = whole(of, kVariantKey);
  const auto row = std::ranges::find(opcodes(), variant, &Opcode::variant);
  if (variant < 0 || row == opcodes().end()) refuse("{} is no comparison", variant);
  return (of.operands.size() == 1 ? with_scalar : plain)(of, row->operation);
}

/// `form` has a T for each choice that is a tensor, and an S for the scalar.
Value choose(const Computation& of, std::string_view form) {
  const Value tensor = operand(of, 1);
  return mapped(
      of, "where",
      {of.emitter.converted(operand(of, 0), DType::boolean), form[0] == 'S' ? scalar_like(of, tensor) : tensor,
       form[1] == 'S' ? scalar_like(of, tensor) : of.operands.back()});
}

Value truth(const Computation& of, std::size_t index, std::string_view relation) {
  const Value wide = of.emitter.converted(operand(of, index), DType::f32);
  return mapped(of, relation, {wide, of.emitter.constant(DType::f32, {}, 0)});
}

Value logical_not(const Computation& of, std::string_view /*name*/) { return truth(of, 0, "eq"); }

Value logical_and(const Computation& of, std::string_view /*name*/) {
  const Value first = truth(of, 0, "ne");
  return mapped(of, "where", {first, truth(of, 1, "ne"), first});
}

Value is_finite(const Computation& of, std::string_view /*name*/) {
  const Value size = mapped(of, "abs", {operand(of, 0)});
  return mapped(of, "lt", {size, of.emitter.constant(of.emitter.dtype(size), {}, HUGE_VAL)});
}

Value exp_of_difference(const Computation& of, std::string_view /*name*/) {
  return of.emitter.add("exp", {plain(of, "sub")});
}

/// One step of a reduction's tree. Where only the larger tile has elements, they stay as they are.
Value pair(const Computation& of, std::string_view name) {
  Emitter& emitter = of.emitter;
  const Value left = operand(of, 0), right = operand(of, 1);
  const Shape first = emitter.shape(left), second = emitter.shape(right);
  if (first.size() != second.size()) refuse("its inputs differ in rank");
  const Value larger = count_of(first) >= count_of(second) ? left : right;
  Shape common = first;
  std::ranges::transform(first, second, common.begin(), std::ranges::min);
  if (count_of(common) == 0) return larger;
  const Value joined = emitter.add(name, {emitter.fitted(left, common), emitter.fitted(right, common)});
  if (common == emitter.shape(larger)) return joined;
  const Value result = emitter.add("clone", {larger});
  emitter.put(result, joined, Shape(common.size()));
  return result;
}

Value sum_of_all(const Computation& of, std::string_view name) {
  return std::accumulate(of.operands.begin() + (of.operands.empty() ? 0 : 1), of.operands.end(), operand(of, 0),
                         [&](Value sum, Value next) { return mapped(of, name, {sum, next}); });
}

Value round_to_whole(const Computation& of, Value value, std::string_view mode) {
  if (!is_float(of.dtype)) return value;
  return of.emitter.add("cast", {value}, {{"dtype", std::string(name(of.dtype))}, {"round", std::string(mode)}});
}

Value rounded(const Computation& of, std::string_view mode) { return round_to_whole(of, operand(of, 0), mode); }

Value rounded_to_decimals(const Computation& of, std::string_view mode) {
  const std::int64_t decimals = whole(of, "op_attr_decimals");
  if (decimals == 0) return rounded(of, mode);
  if (!is_float(of.dtype)) refuse("tileprobe does not round integers");
  const Value scale = of.emitter.constant(of.dtype, {}, std::pow(10.0, static_cast<double>(decimals)));
  return mapped(of, "div", {round_to_whole(of, mapped(of, "mul", {operand(of, 0), scale}), mode), scale});
}

Value cast(const Computation& of, std::string_view name) {
  ir::Attributes attributes{{"dtype", std::string(tileprobe::name(of.dtype))}};
  for (const auto& [key, attribute] : of.operation.attributes) add_known_attribute(key, attribute, attributes);
  return of.emitter.add(name, {operand(of, 0)}, std::move(attributes));
}

Value fill(const Computation& of, std::string_view /*name*/) {
  return of.emitter.constant(of.dtype, of.valid, scalar_of(of));
}

Value pad(const Computation& of, std::string_view name) {
  Shape kept = of.emitter.shape(operand(of, 0));
  if (kept.size() != of.valid.size()) refuse("its input and its output differ in rank");
  std::ranges::transform(kept, of.valid, kept.begin(), std::ranges::min);
  const Value result = fill(of, name);
  of.emitter.put(result, of.emitter.fitted(operand(of, 0), kept), Shape(kept.size()));
  return result;
}

Value range(const Computation& of, std::string_view name) {
  return of.emitter.add(name, {},
                        {{"dtype", std::string(tileprobe::name(of.dtype))},
                         {"count", count_of(of.valid)},
                         {"start", number(of, "op_attr_START")},
                         {"step", number(of, "op_attr_STEP")},
                         {"first", of.operation.find(kSymbolicScalar) != nullptr ? whole(of, kSymbolicScalar) : 0}});
}

Value expand(const Computation& of, std::string_view name) {
  // Padding may make the two tensors equally long on the expanded axis, and that is the last unless the file says.
  const model::Attribute* given = of.operation.find("op_attr_EXPANDDIM");
  const bool is_stated = given != nullptr && given->kind == model::Attribute::Kind::integer;
  const Value source = spread(of, operand(of, 0), is_stated ? given->expression.number : std::ssize(of.valid) - 1);
  return of.emitter.add(name, {source}, {{"shape", as_exprs(of.valid)}});
}

Value triangle(const Computation& of, std::string_view name) {
  return of.emitter.add(
      name, {operand(of, 0)},
      {{"diagonal", whole(of, kSymbolicScalar)}, {"upper", is_set(of.operation, "is_upper") ? 1 : 0}});
}

Value transpose(const Computation& of, std::string_view /*name*/) {
  return transposed(of.operation, operand(of, 0), of.emitter);
}

Value gather(const Computation& of, std::string_view name) {
  return of.emitter.add(name, {operand(of, 0), operand(of, 1)}, {{"axis", axis_of(of)}});
}

Value scatter(const Computation& of, std::string_view name) {
  constexpr std::string_view kCombinations[] = {"", "add", "mul"};
  const std::int64_t mode = whole(of, "op_attr_scatter_mode");
  if (mode < 0 || mode >= std::ssize(kCombinations)) refuse("{} is no mode of a scatter", mode);
  ir::Attributes attributes{{"axis", axis_of(of)}};
  if (mode > 0) attributes.set("combine", std::string(kCombinations[mode]));
  const Value values = of.operands.size() > 2 ? operand(of, 2) : scalar_like(of, operand(of, 0));
  return of.emitter.add(name, {operand(of, 0), values, operand(of, 1)}, std::move(attributes));
}

/// `form` has an A or a B for each factor that the opcode takes transposed. The left factor says how long K is.
Value product(const Computation& of, std::string_view form) {
  Emitter& emitter = of.emitter;
  const auto factor = [&](std::size_t index, char letter, std::string_view key) {
    const bool is_turned = form.find(letter) != form.npos || is_set(of.operation, key);
    return is_turned ? transposed(of.operation, operand(of, index), emitter) : operand(of, index);
  };
  const Value a = factor(0, 'A', "op_attr_trans_a"), b = factor(1, 'B', "op_attr_trans_b");
  if (of.valid.size() != 2 || emitter.shape(a).size() != 2) refuse("tileprobe multiplies only matrices here");
  if (of.operands.size() > 3) refuse("tileprobe does not follow a product with {} inputs", of.operands.size());
  const std::int64_t depth = emitter.shape(a).back();
  std::vector operands{emitter.fitted(a, {of.valid[0], depth}), emitter.fitted(b, {depth, of.valid[1]})};
  if (of.operands.size() > 2) operands.push_back(spread(of, operand(of, 2)));
  // The accumulators are wide, whatever type the tensor has before it is given a memory.
  const DType wide = is_float(emitter.dtype(a)) ? DType::f32 : DType::i32;
  const Value result = emitter.add("matmul", std::move(operands), {{"dtype", std::string(name(wide))}});
  return emitter.converted(result, of.dtype);
}

struct Row {
  std::string_view opcode;
  Value (*translate)(const Computation&, std::string_view);
  std::string_view argument = {};
};

// The opcodes of the vocabulary that map elements or fold an axis need no row.
// clang-format off
constexpr Row kRows[] = {
    {"ADDS", with_scalar, "add"},   {"SUBS", with_scalar, "sub"},   {"MULS", with_scalar, "mul"},
    {"DIVS", with_scalar, "div"},   {"MAXS", with_scalar, "max"},   {"MINS", with_scalar, "min"},
    {"POWS", with_scalar, "pow"},   {"MODS", with_scalar, "fmod"},  {"GCDS", with_scalar, "gcd"},
    {"REMS", with_scalar, "remainder"},         {"LReLU", with_scalar, "leaky_relu"},
    {"BITWISEANDS", with_scalar, "bit_and"},    {"BITWISELEFTSHIFTS", with_scalar, "shift_left"},
    {"BITWISEORS", with_scalar, "bit_or"},      {"BITWISERIGHTSHIFTS", with_scalar, "shift_right"},
    {"BITWISEXORS", with_scalar, "bit_xor"},    {"REMRS", after_scalar, "remainder"},
    {"SBITWISELEFTSHIFT", after_scalar, "shift_left"}, {"SBITWISERIGHTSHIFT", after_scalar, "shift_right"},

    {"PAIRSUM", pair, "add"}, {"PAIRPROD", pair, "mul"}, {"PAIRMAX", pair, "max"}, {"PAIRMIN", pair, "min"},
    {"REDUCE_ACC", sum_of_all, "add"},

    {"CMP", compare},           {"CMPS", compare},           {"ISFINITE", is_finite},
    {"WHERE_TT", choose, "TT"}, {"WHERE_TS", choose, "TS"},  {"WHERE_ST", choose, "ST"},
    {"LOGICALNOT", logical_not}, {"LOGICALAND", logical_and}, {"EXPANDEXPDIF", exp_of_difference},

    {"CAST", cast, "cast"},     {"ROUND", rounded_to_decimals, "nearest_even"},
    {"CEIL", rounded, "up"},    {"FLOOR", rounded, "down"},  {"TRUNC", rounded, "toward_zero"},

    {"VEC_DUP", fill},          {"RANGE", range, "iota"},    {"EXPAND", expand, "expand"},
    {"PAD", pad},               {"FILLPAD", pad},            {"TRIUL", triangle, "triangle"},
    {"TRANSPOSE_VNCHWCONV", transpose},
    {"GATHER", gather, "index_select"},   {"GATHER_ELEMENT", gather, "gather"},
    {"SCATTER", scatter, "scatter"},      {"SCATTER_ELEMENT", scatter, "scatter"},

    {"A_MUL_B", product},       {"A_MULACC_B", product},     {"A_MUL_Bt", product, "B"},
    {"A_MULACC_Bt", product, "B"}, {"At_MUL_B", product, "A"}, {"At_MUL_Bt", product, "AB"},
};
// clang-format on

}  // namespace opcode
}  // namespace

bool is_set(const model::Operation& operation, std::string_view key) {
  const model::Attribute* attribute = operation.find(key);
  return attribute != nullptr && opcode::is_truthy(*attribute);
}

void screen_attributes(const model::Operation& operation, Translation& translation) {
  using namespace opcode;
  for (const auto& [key, attribute] : operation.attributes) {
    const std::string_view bare =
        std::string_view(key).substr(key.starts_with(kAttributePrefix) ? kAttributePrefix.size() : 0);
    if (!is_truthy(attribute) || std::ranges::count(kUnderstood, bare) > 0) continue;
    if (std::ranges::count(kUnfollowed, bare) > 0) refuse("tileprobe does not follow the attribute {}", key);
    translation.guesses.insert("the attribute " + formats::excerpt(key));
  }
}

Shape transposed(const model::Operation& operation, Shape shape) {
  Shape axes{std::ssize(shape) - 2, std::ssize(shape) - 1};
  if (const model::Attribute* given = operation.find("op_attr_shape"); given != nullptr && given->items.size() == 2)
    axes = {given->items[0].expression.number, given->items[1].expression.number};
  if (std::ranges::any_of(axes, [&](std::int64_t axis) { return axis < 0 || axis >= std::ssize(shape); }))
    refuse("a tensor of rank {} lacks the axes {}", shape.size(), to_string(axes));
  std::swap(shape[axes[0]], shape[axes[1]]);
  return shape;
}

ir::Value transposed(const model::Operation& operation, ir::Value value, Emitter& emitter) {
  Shape axes(emitter.shape(value).size());
  std::iota(axes.begin(), axes.end(), 0);
  return emitter.add("permute", {value}, {{"axes", as_exprs(transposed(operation, axes))}});
}

ir::Value compute(const Computation& of) {
  using namespace opcode;
  std::string_view name = of.operation.opcode;
  // These differ from their namesakes only in the unit that does the work.
  if (name.starts_with("S_")) name.remove_prefix(2);
  if (const Row* row = std::ranges::find(kRows, name, &Row::opcode); row != std::end(kRows))
    return row->translate(of, row->argument);
  if (const auto row = std::ranges::find(opcodes(), name, &Opcode::opcode); row != opcodes().end()) {
    if (ir::find_operation(row->operation)->spread == ir::Spread::elementwise) return plain(of, row->operation);
    if (row->key == "kind") {
      const Value folded = of.emitter.add(row->operation, {operand(of, 0)},
                                          {{"kind", std::string(row->value)}, {"axis", axis_of(of)}, {"keepdim", 1}});
      return of.emitter.converted(folded, of.dtype);
    }
  }
  refuse("tileprobe does not know this opcode");
}

}  // namespace tileprobe::graphs::reading
