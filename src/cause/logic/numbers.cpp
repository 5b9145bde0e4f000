#include "cause/logic/numbers.h"

#include <cmath>
#include <set>

#include "cause/logic/wording.h"

namespace tileprobe::cause::logic {
namespace {

constexpr std::size_t kMostNumbers = 32;

/// The steps and slots that take each number.
using Takers = std::map<double, std::set<std::pair<StepId, int>>>;

Takers takers_in(Study& study, Slice Sample::* side) {
  Takers takers;
  for (const Sample& sample : study.wrong()) {
    const Slice& slice = sample.*side;
    for (UseIndex use = 1; use < slice.own_uses(); ++use) {
      const Node& node = slice.used(use);
      if (node.event->recipe.kind == Kind::constant && !std::isnan(node.value) &&
          (takers.size() < kMostNumbers || takers.contains(node.value)))
        takers[node.value].emplace(slice.nodes[slice.uses[use].user].step, slice.slot_of(use));
    }
  }
  return takers;
}

void replace_number(const Takers& takers, double used, double wanted, Mend& mend) {
  for (const auto& [step, slot] : takers.at(used))
    mend.edits.push_back({.form = Edit::Form::constant, .step = step, .slot = slot, .constant = wanted});
}

const Event* parameter_of(const Program& program, double value) {
  for (const Step& step : program.steps) {
    if (step.event().role != Role::parameter) continue;
    for (const Event* parameter : step.executions) {
      if (parameter->recipe.constant == value) return parameter;
    }
  }
  return nullptr;
}

Finding number_finding(const Program& program, const Mend& mend, double used, double wanted, bool are_swapped) {
  const Event* parameter =
      are_swapped && parameter_of(program, wanted) == nullptr ? nullptr : parameter_of(program, used);
  const Event& first = program.steps[mend.edits.front().step].event();
  Finding finding = parameter != nullptr ? finding_at(program, *parameter, Cause::argument_mismatch)
                                         : finding_at(program, first, Cause::formula);
  const std::string_view verb = parameter != nullptr ? "passes" : "uses";
  finding.label = fmt::format("{} {} where {} is wanted{}", verb, number(used), number(wanted),
                              are_swapped ? ", and the other way round" : "");
  finding.message = fmt::format("the {} {}", parameter != nullptr ? "launch" : "kernel", finding.label);
  finding.fix =
      are_swapped ? "swap the two numbers" : fmt::format("use {} in place of {}", number(wanted), number(used));
  finding.experiment = are_swapped ? "with them swapped" : fmt::format("with {} wherever it is used", number(wanted));
  for (const Edit& edit : mend.edits)
    relate_to(finding, program, program.steps[edit.step].event(), "uses such a number");
  finding.evidence = {{"edit", are_swapped ? "swap" : "constant"}, {"used", used}, {"wanted", wanted}};
  return finding;
}

}  // namespace

std::optional<Explanation> mistaken_number(Study& study) {
  const Takers tested = takers_in(study, &Sample::tested), reference = takers_in(study, &Sample::reference);
  const auto is_in_reference = [&](double value) {
    return std::ranges::any_of(reference, [&](const auto& entry) {
      return study.is_alike(value, entry.first) || study.is_alike(1 / value, entry.first) ||
             study.is_alike(1 - value, entry.first);
    });
  };
  std::optional<Explanation> best;
  const auto attempt = [&](double used, double wanted, bool are_swapped) {
    Mend mend;
    replace_number(tested, used, wanted, mend);
    if (are_swapped) replace_number(tested, wanted, used, mend);
    const double misfit = study.may_go_on() ? study.misfit(mend) : kNoFit;
    if (misfit < (best ? best->misfit : kNoFit))
      best = {mend, number_finding(study.program, mend, used, wanted, are_swapped), misfit};
  };
  for (const auto& [used, takers] : tested) {
    const bool is_parameter = parameter_of(study.program, used) != nullptr;
    for (const auto& [other, its_takers] : tested) {
      if (other > used && is_parameter && parameter_of(study.program, other) != nullptr) attempt(used, other, true);
    }
    if ((!is_parameter && takers.size() < 2) || is_in_reference(used)) continue;
    for (const auto& [wanted, its_takers] : reference) {
      attempt(used, wanted, false);
      attempt(used, 1 / wanted, false);
    }
  }
  return best;
}

}  // namespace tileprobe::cause::logic
