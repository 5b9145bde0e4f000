#include <algorithm>

#include "repair/edits/edits.h"
#include "repair/edits/step.h"
#include "repair/edits/tensors.h"

namespace tileprobe::repair::edits {
namespace {

/// A Reciprocal that follows Rsqrt, or that Mul follows, needs no new buffer.
void fold_reciprocal(const Lead& lead) {
  std::vector<const Statement*> calls = lead.program.statements_in(lead.at.scope);
  std::erase_if(calls, [&](const Statement* each) { return !is_vector_call(lead.program, *each); });
  for (std::size_t i = 1; i < calls.size(); ++i) {
    const Expr &first = calls[i - 1]->value, &second = calls[i]->value;
    if (calls[i - 1] != &lead.at && calls[i] != &lead.at) continue;
    const bool feeds = second.parts[second.parts.size() - 2].text == first.parts[1].text;
    if (feeds && first.word == "Rsqrt" && second.word == "Reciprocal") {
      lead.offer(-0.5, {respell(first.word, "Sqrt"), erase(*calls[i])});
    } else if (feeds && first.word == "Rsqrt" && second.word == "Mul") {
      lead.offer(-0.5, {respell(first.word, "Sqrt"), respell(second.word, "Div")});
    } else if (feeds && first.word == "Reciprocal" && second.word == "Mul") {
      lead.offer(-0.5,
                 {erase(*calls[i - 1]), respell(second.word, "Div"), replace(second.parts[3], first.parts[2].text)});
    }
  }
}

Text epsilon_in(const Lead& lead) {
  for (const Variable& each : lead.visible(Kind::real)) {
    if (each.is_unused) return each.name;
  }
  return {};
}

}  // namespace

void guarded_domain(const Lead& lead) {
  const Source& source = *lead.at.source;
  std::vector<std::string> epsilons{std::string(epsilon_in(lead))};
  for (const Statement* statement : lead.program.statements()) {
    for (const Expr* node : statement->nodes()) {
      const double value = node->number().value_or(0);
      const bool is_tolerance = node->parent != nullptr && node->parent->is(Form::keyword, "rtol atol");
      if (value > 0 && value < 1e-2 && !is_tolerance) epsilons.push_back(spell_real(value, 0, source));
    }
  }
  epsilons.push_back(spell_real(1e-12, 0, source));
  std::erase(epsilons, "");

  // The zero may be best kept out some steps before it does harm.
  std::vector<const Statement*> places = lead.program.statements_in(lead.at.scope);
  std::erase_if(places, [&](const Statement* each) { return precedes(lead.at.text, each->text); });
  double earlier = 0;
  for (auto place = places.rbegin(); place != places.rend() && earlier < 3; ++place) {
    const Lead there = lead.moved(**place, earlier);
    for (const Expr* node : there.at.value.nodes()) {
      const bool divides = node->is(Form::binary, "/") || node->is(Form::call, "Div div");
      if (!divides && !node->is(Form::call, "Sqrt Rsqrt Ln Reciprocal sqrt rsqrt log reciprocal")) continue;
      const bool is_vector = node == &there.at.value && is_vector_call(lead.program, there.at);
      const Expr& operand = node->parts[node->parts.size() - (is_vector ? 2 : 1)];
      if (lead.kind_of(operand) == Kind::integer) continue;
      double cost = 0;
      for (const std::string& epsilon : epsilons) {
        for (const Text name : {"add", "max"}) offer_step(there, cost += 0.4, step_of(name, epsilon), operand, false);
      }
      earlier += 0.1;
    }
    earlier += 0.05;
  }
}

void subtracted_maximum(const Lead& lead) {
  for (const Expr* call : lead.at.value.nodes()) {
    if (!call->is(Form::call, "exp Exp") || call->arguments().empty()) continue;
    const Expr& power = call->parts[call->arguments().size() > 1 ? 2 : 1];
    for (const Variable& other : lead.program.visible(lead.at)) {
      if (other.kind != Kind::real && (other.kind != Kind::tensor || !lead.is_python())) continue;
      offer_step(lead, other.is_unused ? 0 : 2.5, step_of("sub", std::string(other.name), other.kind), power, false);
    }
    if (lead.is_python()) {
      const std::string module = library(lead.program, lead.at);
      const std::string peak =
          fmt::format("{}amax({}, -1, {}=True)", module, power.text, module == "np." ? "keepdims" : "keepdim");
      return offer_step(lead, 0.5, step_of("sub", peak, Kind::tensor), power, false);
    }
    const auto scratch = scratch_like(lead, power, "peak", element_type(lead.program, power));
    if (!scratch || call->arguments().size() != 3) continue;
    const Text result = call->parts[1].text, count = call->parts[3].text;
    const std::string space = library(lead.program, lead.at), number = fresh_name("peakValue", *lead.at.source);
    Lines lines{scratch->declaration,
                fmt::format("{0}ReduceMax({1}, {2}, {1}, {3});", space, scratch->name, power.text, count)};
    std::ranges::copy(sync_lines(lead, "V", "S"), std::back_inserter(lines));
    lines.push_back(fmt::format("float {} = {}.GetValue(0);", number, scratch->name));
    const std::string shift = fmt::format("Adds({}, {}, static_cast<{}>(-{}), {});", result, power.text,
                                          element_type(lead.program, power), number, count);
    std::ranges::copy(vector_steps(lead, {shift}), std::back_inserter(lines));
    Changes changes{replace(power, result), insert_before(lead.at, lines)};
    std::ranges::copy(scratch->changes, std::back_inserter(changes));
    lead.offer(0.5, std::move(changes));
  }
}

void exact_instruction(const Lead& lead) {
  fold_reciprocal(lead);
  for (const Expr* call : lead.at.value.nodes()) {
    if (call->is(Form::call, "rsqrt reciprocal") && call->argument(0) != nullptr) {
      const Text operand = call->argument(0)->text;
      const std::string divisor = call->word == "rsqrt" ? fmt::format("pypto.sqrt({})", operand) : std::string(operand);
      lead.offer(0, {replace(*call, fmt::format("pypto.div(pypto.full({0}.shape, 1.0, {0}.dtype), {1})",
                                                call->argument(0)->is(Form::name) ? operand : divisor, divisor))});
    }
    if (!call->is(Form::call, "Rsqrt Reciprocal") || call->arguments().size() != 3) continue;
    const Text result = call->parts[1].text, count = call->parts[3].text;
    const Text type = element_type(lead.program, call->parts[1]);
    const auto ones = scratch_like(lead, call->parts[1], "ones", type);
    if (!ones) continue;
    const bool is_root = call->word == "Rsqrt";
    Lines steps{fmt::format("Duplicate({}, static_cast<{}>(1), {});", ones->name, type, count),
                fmt::format("Div({}, {}, {}, {});", result, ones->name, is_root ? result : call->parts[2].text, count)};
    if (is_root) steps.insert(steps.begin(), fmt::format("Sqrt({}, {}, {});", result, call->parts[2].text, count));
    Lines lines = vector_steps(lead, steps);
    lines.insert(lines.begin(), ones->declaration);
    Changes changes{replace(lead.at, lines)};
    std::ranges::copy(ones->changes, std::back_inserter(changes));
    lead.offer(0, std::move(changes));
  }
}

}  // namespace tileprobe::repair::edits
