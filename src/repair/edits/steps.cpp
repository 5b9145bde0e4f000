#include <algorithm>

#include "repair/edits/edits.h"
#include "repair/edits/step.h"
#include "repair/edits/tensors.h"

namespace tileprobe::repair::edits {
namespace {

/// Null if it computes none.
const Expr* result_of(const Lead& lead) {
  if (is_vector_call(lead.program, lead.at)) return &lead.at.value.parts[1];
  const Kind kind = lead.kind_of(lead.at.value);
  const bool is_kept = !lead.at.assignment.empty() || lead.at.role == Role::result;
  return is_kept && (kind == Kind::real || (kind == Kind::tensor && lead.is_python())) ? &lead.at.value : nullptr;
}

std::vector<const Expr*> operands_of(const Lead& lead) {
  std::vector<const Expr*> found;
  const Expr* result = result_of(lead);
  for (const Expr* node : lead.at.value.nodes()) {
    const Expr* user = node->parent;
    const Kind kind = lead.kind_of(*node);
    if (node == result || user == nullptr || (kind != Kind::tensor && kind != Kind::real) || node->number()) continue;
    const bool is_head = node == user->parts.data() && (user->is(Form::call) || user->is(Form::index));
    const bool is_argument = user->is(Form::call) && user->object() == nullptr;
    if (!is_head && !node->is(Form::keyword) && !user->is(Form::group) &&
        (lead.is_python() || kind == Kind::real || is_argument))
      found.push_back(node);
  }
  return found;
}

void offer_everywhere(const Lead& lead, double cost, const Step& step) {
  if (const Expr* result = result_of(lead)) offer_step(lead, cost + 0.3, step, *result, true);
  double later = 0;
  for (const Expr* operand : operands_of(lead)) {
    if (operand->text != step.other) offer_step(lead, cost + (later += 0.2), step, *operand, false);
  }
}

/// The ways to write the `v` or the number of the evidence's formula, with their costs.
std::vector<std::pair<double, Step>> told_steps(const Lead& lead, const Expr& formula) {
  const auto operation = std::ranges::find_if(operations(), [&](const Operation& each) {
    return formula.is(Form::binary) ? each.spellings[Operation::sign] == formula.word : each.name == formula.word;
  });
  if (operation == operations().end()) return {};
  if (operation->family == Operation::Family::unary) return {{0, {*operation}}};
  const std::optional<double> number = formula.parts.back().number();
  std::vector<std::pair<double, Step>> steps;
  if (number) steps.push_back({0.7, {*operation, spell_real(*number, 1e-6, *lead.at.source)}});
  for (const Variable& other : lead.program.visible(lead.at)) {
    if (other.kind == Kind::unknown || other.kind == Kind::list || (number && other.kind == Kind::tensor)) continue;
    const std::optional<double> value = other.value;
    const bool is_named = std::ranges::any_of(lead.statements("wanted_line"), [&](const Statement* each) {
      return each->assignment.empty() ? each->mentions(other.name) : each->defined() == other.name;
    });
    const auto add = [&](double cost, const Operation& by) {
      steps.push_back({cost, {by, std::string(other.name), other.kind}});
    };
    const auto is_like = [&](double own) { return number && std::abs(own - *number) <= 1e-3 * std::abs(*number); };
    if (is_named || (value && is_like(*value))) add(0, *operation);
    if (value && operation->name == "max" && is_like(-*value))
      steps.push_back({0, {*operation, fmt::format("-{}", other.name)}});
    if (value && operation->name == "mul" && is_like(1 / *value)) add(0, *operation_named("div"));
    if (value && operation->name == "add" && is_like(-*value)) add(0, *operation_named("sub"));
    if (other.is_unused && !(number && value)) add(0.4, *operation);
  }
  return steps;
}

}  // namespace

void removed_step(const Lead& lead) {
  const double cost = lead.word("edit") == "remove" ? 0 : 2.5;
  const Expr& value = lead.at.value;
  const bool is_in_place =
      is_vector_call(lead.program, lead.at)
          ? value.parts[1].text == value.parts[2].text
          : !lead.at.defined().empty() && (value.mentions(lead.at.defined()) || lead.at.assignment != "=");
  if (is_in_place && is_step(lead.at)) lead.offer(cost, {erase(lead.at)});
  for (const Expr* operand : operands_of(lead)) {
    const Expr& user = *operand->parent;
    if (lead.is_python() || (lead.kind_of(*operand) == Kind::real && !user.is(Form::call)))
      lead.offer(cost + 0.3,
                 {replace(user.is(Form::member) && user.parent != nullptr ? *user.parent : user, operand->text)});
  }
}

void inserted_step(const Lead& lead) {
  if (lead.word("edit") == "insert") {
    const std::string formula = lead.word("wanted");
    for (const auto& [cost, step] : told_steps(lead, parse_expression(formula, Language::python))) {
      offer_everywhere(lead, cost + 0.1, step);
      for (const Statement* maker : lead.statements("after_line")) {
        const Lead there = lead.moved(*maker, 0);
        if (const Expr* result = result_of(there)) offer_step(there, cost + 0.2, step, *result, true);
      }
    }
  }
  for (const Variable& other : lead.program.visible(lead.at)) {
    if (!other.is_unused || (other.kind != Kind::real && other.kind != Kind::tensor)) continue;
    double cost = 1.5;
    for (const Text name : {"add", "mul", "sub", "div", "min"})
      offer_everywhere(lead, cost += 0.3, step_of(name, std::string(other.name), other.kind));
    if (other.kind == Kind::real) offer_everywhere(lead, cost, step_of("max", fmt::format("-{}", other.name)));
  }
  for (const Text name : {"exp", "sqrt", "abs", "log", "neg", "relu", "tanh"}) offer_everywhere(lead, 5, step_of(name));
}

void reordered_steps(const Lead& lead) {
  std::vector<const Statement*> steps = lead.program.statements_in(lead.at.scope);
  std::erase_if(steps, [&](const Statement* each) {
    return !is_step(*each) || each->scope.data() != lead.at.scope.data() || result_of(lead.moved(*each, 0)) == nullptr;
  });
  const auto written = [&](const Statement& each) {
    return each.assignment.empty() ? each.value.parts[1].text : each.target.text;
  };
  for (std::size_t i = 1; i < steps.size(); ++i) {
    const Statement &first = *steps[i - 1], &second = *steps[i];
    if ((&first == &lead.at || &second == &lead.at) && written(first) == written(second))
      lead.offer(2, {respell(first.text, second.text), respell(second.text, first.text)});
  }
}

}  // namespace tileprobe::repair::edits
