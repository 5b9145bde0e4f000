// Control flow and scalars.

#include "base/error.h"
#include "ir/operations/bounds.h"
#include "ir/operations/families.h"
#include "ir/run/state.h"
#include "numeric/cast.h"

namespace tileprobe::ir {
namespace control {
namespace {

void require_exprs(const Signature& signature, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) std::ignore = signature.attributes.expr(key);
}

Types nothing(const Signature& /*signature*/) { return {}; }

Types infer_loop(const Signature& signature) {
  require_exprs(signature, {"start", "stop", "step"});
  if (signature.attributes.has("while")) require_exprs(signature, {"while"});
  return {Type::scalar()};
}

Types infer_task(const Signature& signature) {
  if (signature.attributes.has("after")) std::ignore = signature.attributes.exprs("after");
  return signature.attributes.flag("numbered") ? Types{Type::scalar()} : Types{};
}

Types infer_if(const Signature& signature) {
  require_exprs(signature, {"condition"});
  return {};
}

Types infer_scalar(const Signature& signature) {
  require_exprs(signature, {"value"});
  return signature.operands.empty() ? Types{Type::scalar()} : Types{};
}

void set_scalar(Step& step) {
  if (!step.attributes().flag("frozen")) step.state().scalars[step.node().operands.front()] = step.integer("value");
}

Types infer_size(const Signature& signature) {
  std::ignore = signature.axis();
  return {Type::scalar()};
}

Types infer_element(const Signature& signature) {
  const Type& tensor = signature.operands.front();
  if (is_float(tensor.dtype)) refuse("a scalar is an integer, and the tensor is {}", tileprobe::name(tensor.dtype));
  signature.require_one_for_each_axis("index", tensor.shape.size());
  if (!signature.operation.writes_operand) return {Type::scalar()};
  require_exprs(signature, {"value"});
  return {};
}

/// Empty if the index lies outside the tensor.
std::optional<Box> element_box(Step& step) {
  const Box box{step.integers("index"), Shape(step.shape(0).size(), 1)};
  return within_bounds(step, box) ? std::optional(box) : std::nullopt;
}

void element(Step& step) {
  const auto box = element_box(step);
  if (!box) return step.set_scalar(0);
  step.note_read(0, *box);
  State& state = step.state();
  const Held& tensor = step.held(0);
  const Held found =
      std::ranges::equal(box->offsets, tensor.data.shape, std::less())
          ? Held{.data = slice(tensor.data, *box), .marks = slice(marks_of(tensor), *box)}
          : state.garbage(tensor.data.dtype, {}, {.kind = Origin::Kind::pad_garbage, .maker = tensor.site});
  const Escape escape{step.node().site, state.marks.taint(state.marks.used(worst_of(found.marks), step.node().site))};
  if (escape.taint != kClean && std::ranges::count(state.trace.escapes, escape) == 0)
    state.trace.escapes.push_back(escape);
  std::int64_t value = 0;
  cast(DType::i64, &value, found.data.dtype, found.data.data, 1, {.overflow = Overflow::wrap});
  step.set_scalar(value);
}

void set_element(Step& step) {
  const Tensor target = step.target();
  const auto box = element_box(step);
  if (!box) return;
  const std::int64_t value = step.moves_marks() ? 0 : step.integer("value");
  cast(target.dtype, mutable_data(slice(target, *box)), DType::i64, &value, 1, {.overflow = Overflow::wrap});
  step.wrote(*box);
}

void for_observers(Step& /*step*/) {}

// clang-format off
constexpr Operation kRows[] = {
    {.name = "loop", .infer = infer_loop, .blocks = 1},
    {.name = "if", .infer = infer_if, .blocks = 2},
    {.name = "task", .infer = infer_task, .blocks = 1},
    {"scalar",      0, 0, infer_scalar,  [](Step& step) { step.set_scalar(step.integer("value")); }},
    {"set_scalar",  1, 1, infer_scalar,  set_scalar},
    {"size",        1, 1, infer_size,    [](Step& step) { step.set_scalar(step.shape(0)[step.axis()]); }},
    {"valid_size",  1, 1, infer_size,    [](Step& step) { step.set_scalar(step.valid(0)[step.axis()]); }},
    {"element",     1, 1, infer_element, element},
    {"set_element", 1, 1, infer_element, set_element, Spread::with_data, 0, true},
    {"print",       0, Operation::kAny, nothing, for_observers},
    {"save",        1, 1, nothing,       for_observers},
};
// clang-format on

}  // namespace
}  // namespace control

Operations control_operations() { return control::kRows; }

}  // namespace tileprobe::ir
