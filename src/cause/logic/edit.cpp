#include "cause/logic/edit.h"

#include <cmath>
#include <numeric>

#include "flow/evaluation.h"
#include "flow/meaning.h"

namespace tileprobe::cause::logic {
namespace {

double by_general_meaning(const Event& event, flow::Recipe recipe, std::int64_t result,
                          std::span<const double> operands) {
  flow::widen(recipe);
  recipe.swaps_operands = false;
  std::vector<std::vector<double>> lines;
  for (; !operands.empty(); operands = operands.subspan(event.length))
    lines.emplace_back(operands.begin(), operands.begin() + event.length);
  const Event line{.count = event.kept, .length = event.length, .kept = event.kept};
  return flow::results_of(line, recipe, std::move(lines))[result % event.kept];
}

double converted(const flow::Recipe& recipe, double value) {
  std::uint64_t held = 0;
  store(recipe.dtype, &held, 0, value, {recipe.round, recipe.overflow});
  return load(recipe.dtype, &held);
}

}  // namespace

const Event* Partner::execution_for(const Program& program, const Event& reader) const {
  const auto last_of = [&](StepId twin) {
    const std::vector<const Event*>& executions = program.steps[twin].executions;
    const Id limit = slot == kResult ? reader.first : reader.first + 1;
    const auto before = std::ranges::lower_bound(executions, limit, {}, &Event::first) - executions.begin();
    return before > skipped && before - 1 - skipped < std::ssize(executions) ? executions[before - 1 - skipped]
                                                                             : nullptr;
  };
  const Event* execution = last_of(step);
  for (const StepId twin : program.steps[step].twins) {
    const Event* other = covers_twins ? last_of(twin) : nullptr;
    if (other != nullptr && (execution == nullptr || other->first > execution->first)) execution = other;
  }
  if (execution == nullptr) return nullptr;
  const bool is_at_hand = execution->place.core == reader.place.core || execution->role == Role::argument;
  return execution->place.launch == reader.place.launch && is_at_hand ? execution : nullptr;
}

Id Partner::element(const Event& execution, std::int64_t position, std::int64_t count) const {
  if (slot != kResult) {
    const bool fits = slot < std::ssize(execution.operands) && execution.operands[slot].size() == count;
    return fits ? execution.operands[slot].at(position) : kUnknown;
  }
  if (execution.count >= count) return execution.first + position;
  if (count % execution.count != 0) return kUnknown;
  return execution.first + (is_per_row ? position / (count / execution.count) : position % execution.count);
}

double Grouping::of(const std::array<double, 3>& operands) const {
  const double pair = exactly(inner, operands[order[0]], operands[order[1]]), single = operands[order[2]];
  return is_inner_first ? exactly(outer, pair, single) : exactly(outer, single, pair);
}

bool Edit::covers(const Program& program, StepId other) const {
  return other == step || (covers_twins && std::ranges::count(program.steps[step].twins, other) > 0);
}

double Edit::amend(double value, double other) const {
  return form == Form::insert ? exactly(op, value, other) : other;
}

bool is_number(const Event& event) { return event.recipe.kind == Kind::constant || event.role == Role::scalar; }

double exactly(Op op, double first, double second) {
  // Trial edits spend most of their time in these three.
  if (op == Op::add) return first + second;
  if (op == Op::sub) return first - second;
  if (op == Op::mul) return first * second;
  const Input inputs[] = {{&first}, {&second}};
  double result = 0;
  apply(op, DType::f64, &result, std::span(inputs).first(arity(op)), 1);
  return result;
}

double exactly(const Event& event, const flow::Recipe& recipe, std::int64_t result, std::span<const double> operands,
               bool is_smooth) {
  double value = operands[0];
  switch (recipe.kind) {
    case Kind::map:
      if (!is_float(recipe.dtype) || flow::acts_on_bits(recipe.op) || arity(recipe.op) > 2) break;
      return exactly(recipe.op, value, operands.back());
    case Kind::move:
      return value;
    case Kind::select:
      return operands[value != 0 ? 1 : 2];
    case Kind::cast:
      return is_smooth || is_float(recipe.dtype) ? value : converted(recipe, value);
    case Kind::whole:
      if (!is_smooth) round_to_whole(DType::f64, &value, &value, 1, recipe.round);
      return value;
    case Kind::formula:
      return recipe.formula->compute(operands);
    case Kind::reduce:
    case Kind::scan:
      reduce_to_value(recipe.reduction, DType::f64, &value, operands.data(), operands.size());
      return value;
    case Kind::dot:
      return std::inner_product(operands.begin(), operands.begin() + event.length, operands.begin() + event.length,
                                0.0);
    default:
      break;
  }
  return by_general_meaning(event, recipe, result, operands);
}

}  // namespace tileprobe::cause::logic
