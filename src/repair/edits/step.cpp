#include "repair/edits/step.h"

#include <algorithm>

#include "repair/edits/tensors.h"

namespace tileprobe::repair {
namespace {

std::string as_expression(const Lead& lead, const Step& step, const Expr& value) {
  const auto& spellings = step.operation.spellings;
  const Source& source = *lead.at.source;
  if (is_pl(lead.program, lead.at) && step.operation.name == "reciprocal")
    return fmt::format("pl.recip({})", value.text);
  if (!spellings[Operation::sign].empty()) return join(value.text, spellings[Operation::sign], step.other, source);
  if (step.operation.name == "neg") return negated(value);
  if (step.operation.name == "reciprocal") return join(spell_real(1, 0, source), "/", value.text, source);
  if (!lead.is_python()) {
    if (step.other.empty()) return fmt::format("{}({})", step.operation.name, value.text);
    return fmt::format("{0} {1} {2} ? {0} : {2}", value.text, step.operation.name == "max" ? ">" : "<", step.other);
  }
  const std::string module = library(lead.program, lead.at);
  if (module == "torch." && !step.other.empty() && step.kind == Kind::real)
    return fmt::format("torch.clamp({}, {}={})", value.text, step.operation.name == "max" ? "min" : "max", step.other);
  return fmt::format("{}{}({}{}{})", module,
                     spellings[lead.program.is_kernel(lead.at) ? Operation::pypto : Operation::host], value.text,
                     step.other.empty() ? "" : ", ", step.other);
}

/// Empty if Ascend C has no such call.
std::string as_vector_call(const Lead& lead, const Step& step, const Expr& tensor, Text count) {
  const Text name = step.operation.name, type = element_type(lead.program, tensor);
  const bool takes_scalar = name == "neg" || (!step.other.empty() && step.kind != Kind::tensor);
  Text call = step.operation.spellings[takes_scalar ? Operation::with_scalar : Operation::vector];
  std::string other = name == "neg" ? "-1.0f" : step.other;
  if (takes_scalar && call.empty()) {
    call = name == "sub" ? "Adds" : "Muls";
    if (name != "neg") other = name == "sub" ? "-" + other : "1.0f / " + other;
  }
  if (takes_scalar && !type.empty() && (type != "float" || step.kind == Kind::integer))
    other = fmt::format("static_cast<{}>({})", type, other);
  if (call.empty()) return {};
  return fmt::format("{0}({1}, {1}, {2}{3}{4});", call, tensor.text, other, other.empty() ? "" : ", ", count);
}

/// The count with which the statement, or else the last vector call before it, works on a tensor.
Text count_for(const Lead& lead, const Expr& tensor) {
  Text count;
  for (const Statement* each : lead.program.statements_in(lead.at.scope)) {
    const auto arguments = each->value.arguments();
    if (precedes(lead.at.text, each->text) || arguments.size() < 3 || !each->mentions(tensor.base().word)) continue;
    if (lead.kind_of(arguments.back()) != Kind::integer) continue;
    const bool is_reduced = contains(each->value.word, "Reduce") && arguments[0].mentions(tensor.base().word);
    count = is_reduced ? "1" : arguments.back().text;
  }
  return count;
}

}  // namespace

Step step_of(Text name, std::string other, Kind kind) { return {*operation_named(name), std::move(other), kind}; }

void offer_step(const Lead& lead, double cost, const Step& step, const Expr& value, bool is_result) {
  if (is_among(step.operation.name, "min max") && step.kind == Kind::real &&
      library(lead.program, lead.at) == "pypto.") {
    const Text limit = Text(step.other).substr(step.other.starts_with('-') ? 1 : 0);
    lead.offer(cost + 0.5, {replace(value, fmt::format("pypto.clip({0}, -{1}, {1})", value.text, limit))});
  }
  if (lead.is_python() || lead.kind_of(value) != Kind::tensor) {
    if (lead.is_python() || step.kind != Kind::tensor)
      lead.offer(cost, {replace(value, as_expression(lead, step, value))});
    return;
  }
  const Text count = count_for(lead, value);
  const std::string call = count.empty() ? "" : as_vector_call(lead, step, value, count);
  if (call.empty() || is_global(lead.program, value)) return;
  Lines lines = vector_steps(lead, {call});
  if (is_result) std::ranges::reverse(lines);
  lead.offer(cost, {is_result ? insert_after(lead.at, lines) : insert_before(lead.at, lines)});
}

}  // namespace tileprobe::repair
