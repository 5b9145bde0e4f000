#include "ir/run/step.h"

#include <fmt/core.h>

#include "base/error.h"
#include "ir/run/spread.h"
#include "ir/run/state.h"

namespace tileprobe::ir {

const Type& Step::result_type(std::size_t result) const { return state_.graph.type(node_.results[result]); }

std::string Step::describe(std::size_t operand) const {
  const Value value = node_.operands[operand];
  for (const Value named : {value, state_.owner_of(value)}) {
    if (const std::string& given = state_.graph.values[named].name; !given.empty()) return fmt::format("`{}`", given);
  }
  return "its operand";
}

std::int64_t Step::integer(std::string_view key) const { return state_.evaluate(attributes().expr(key), node_.site); }

Shape Step::integers(std::string_view key) const {
  const Exprs& exprs = attributes().exprs(key);
  Shape values(exprs.size());
  std::ranges::transform(exprs, values.begin(), [&](const Expr& expr) { return state_.evaluate(expr, node_.site); });
  return values;
}

Shape Step::valid_within(const Shape& whole) const {
  if (!attributes().has("valid")) return whole;
  Shape extents = integers("valid");
  for (std::size_t axis = 0; axis < whole.size(); ++axis)
    extents[axis] = std::clamp<std::int64_t>(extents[axis], 0, whole[axis]);
  return extents;
}

const Held& Step::held(std::size_t operand) const { return state_.read(node_.operands[operand]); }

Held Step::box_of(std::size_t operand, const Shape& extents) const {
  const Held& whole = held(operand);
  invariant(extents.size() == whole.valid.size(), "a box has the rank of its tensor");
  if (std::ranges::equal(extents, whole.valid, std::less_equal())) return cropped(whole, extents);
  return state_.extended(cropped(whole, whole.valid), extents,
                         {.kind = Origin::Kind::pad_garbage, .maker = whole.site, .reader = node_.site});
}

Held Step::taken(std::size_t operand) const {
  return box_of(operand, operand < taken_.size() ? taken_[operand].value_or(valid(operand)) : valid(operand));
}

Tensor Step::input(std::size_t operand, const Shape& extents) {
  Held box = box_of(operand, extents);
  if (node_.operation->writes_operand && operand > 0 &&
      state_.share_memory(node_.operands[operand], node_.operands.front())) {
    box.data = box.data.clone();  // The write must not change what is still to be read.
    if (box.is_marked()) box.marks = box.marks.clone();
  }
  if (moves_marks_) return node_.operation->takes_index_at(operand) ? box.data : marks_of(box);
  if (state_.options.tracks) {
    taken_.resize(operand_count());
    taken_[operand] = extents;
    took_taint_ |= box.is_marked();
  }
  note_read(operand, {Shape(extents.size()), valid(operand)});
  return std::move(box.data);
}

void Step::note_read(std::size_t operand, const Box& box) const {
  const Value value = node_.operands[operand];
  if (state_.is_ever_written(value) || state_.argument_of(value) != nullptr)
    state_.note({node_, state_.owner_of(value), shape(operand), box});
}

Tensor Step::output(const Shape& valid_shape, std::size_t result) {
  Tensor box = allocate(moves_marks_ ? kMarkType : result_type(result).dtype, valid_shape);
  set_output(box, result);
  return box;
}

void Step::set_output(Tensor box, std::size_t result) {
  if (moves_marks_) return void(this->result(result).marks = std::move(box));
  Shape whole = result_type(result).shape;
  invariant(whole.size() == box.shape.size(), "a result has the rank of its type");
  for (std::size_t axis = 0; axis < whole.size(); ++axis) {
    if (whole[axis] == kDynamic) whole[axis] = box.shape[axis];
  }
  Shape valid_shape = box.shape;
  set({std::move(whole), std::move(valid_shape), std::move(box)}, result);
}

void Step::set(Held value, std::size_t result) {
  value.site = node_.site;
  state_.set(node_.results[result], std::move(value));
}

void Step::set_scalar(std::int64_t value) { state_.scalars[node_.results.front()] = value; }

Held& Step::result(std::size_t result) const { return const_cast<Held&>(state_.read(node_.results[result])); }

Tensor Step::target() {
  if (moves_marks_) return state_.writable_marks(node_.operands.front());
  Tensor data = state_.writable_data(node_.operands.front());
  took_taint_ |= held(0).is_marked();
  return data;
}

void Step::wrote(const Box& box, bool is_update) {
  const Value value = node_.operands.front();
  if (!moves_marks_) return state_.note({node_, state_.owner_of(value), shape(0), box, true, is_update});
  if (is_update) mark_as_used(slice(held(0).marks, box), state_.marks, node_.site);
  if (const Mark worst = worst_index_mark(*this); worst != 0)
    copy_into(slice(held(0).marks, box), repeated_code(kMarkType, box.extents, worst));
}

Combine Step::combining(Op op, DType dtype) const {
  if (state_.combining_ids) return state_.combining_ids(op);
  return [op = moves_marks_ ? Op::max : op, dtype](std::byte* into, const void* from, std::size_t count) {
    const Input inputs[] = {{into}, {from}};
    apply(op, dtype, into, inputs, count);
  };
}

void Step::fault(const Check& check, std::size_t operand, const std::function<Wording()>& describe) {
  if (moves_marks_) return;
  const Argument* argument = state_.argument_of(node_.operands[operand]);
  const Subject subject =
      argument != nullptr ? Subject{Subject::Kind::region, static_cast<std::uint32_t>(argument->region)} : Subject{};
  state_.trace.faults.raise(check, node_.site, subject, 0, describe);
}

void Step::move_marks() {
  moves_marks_ = true;
  node_.operation->run(*this);
  moves_marks_ = false;
  const Mark worst = worst_index_mark(*this);
  for (std::size_t i = 0; i < node_.results.size(); ++i) {
    Held& made = result(i);
    made.marks = worst != 0 ? repeated_code(kMarkType, made.valid, worst) : kept_if_any(made.marks);
  }
}

void Step::execute() {
  const Operation& operation = *node_.operation;
  try {
    operation.run(*this);
  } catch (const InputError& error) {
    const std::vector<Location>& lines = state_.graph.sites.lines(node_.site);
    if (lines.empty()) throw;
    refuse("{}:{}: {}", lines.front().file, lines.front().line, error.what());
  }
  if (!state_.options.tracks || operation.spread == Spread::by_itself) return;
  if (operation.spread != Spread::with_data) return spread_taint(*this);
  if (took_taint_) move_marks();
}

}  // namespace tileprobe::ir
