#include "cause/logic/confirm.h"

#include "flow/evaluation.h"
#include "flow/meaning.h"

namespace tileprobe::cause::logic {
namespace {

flow::Ids partners_of(const Program& program, const Edit& edit, const Event& event) {
  const std::int64_t count = edit.slot == kResult ? event.count : event.operands[edit.slot].size();
  const Event* execution = edit.partner->execution_for(program, event);
  flow::Ids ids;
  for (std::int64_t i = 0; i < count; ++i)
    ids.append(execution != nullptr ? edit.partner->element(*execution, i, count) : kUnknown);
  return ids;
}

void amend_all(const Program& program, const Edit& edit, const Event& event, const flow::Evaluation& evaluation,
               std::vector<double>& values) {
  const flow::Ids ids = edit.partner ? partners_of(program, edit, event) : flow::Ids();
  const std::vector<double> others = evaluation.values(ids);
  Id last = kUnknown;
  bool applies = edit.form != Edit::Form::constant;
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    if (edit.partner) applies = ids.at(i) != kUnknown;
    if (edit.form == Edit::Form::constant && std::exchange(last, event.operands[edit.slot].at(i)) != last)
      applies = last != kUnknown && is_number(program.tape.event_of(program.origin_of(last)));
    if (applies) values[i] = edit.amend(values[i], edit.partner ? others[i] : edit.constant);
  }
}

std::vector<double> edited_results(const Program& program, std::span<const Edit> edits, const Event& event,
                                   const flow::Evaluation& evaluation, bool is_wide) {
  const StepId step = program.step_of(event);
  flow::Recipe recipe = event.recipe;
  std::vector<std::vector<double>> operands;
  for (const flow::Ids& operand : event.operands) operands.push_back(evaluation.values(operand));
  std::vector<double> results;
  for (const Edit& edit : edits) {
    if (!edit.covers(program, step) || edit.slot >= std::ssize(operands)) continue;
    if (edit.form == Edit::Form::recipe) {
      recipe = edit.recipe;
    } else if (edit.form == Edit::Form::remove) {
      results = operands[edit.slot];
    } else if (edit.slot != kResult) {
      amend_all(program, edit, event, evaluation, operands[edit.slot]);
    }
  }
  if (is_wide) flow::widen(recipe);
  if (results.empty()) results = flow::results_of(event, recipe, std::move(operands));
  for (const Edit& edit : edits) {
    if (!edit.covers(program, step) || edit.form != Edit::Form::insert || edit.slot != kResult) continue;
    amend_all(program, edit, event, evaluation, results);
    flow::round_to(recipe.dtype, results);
  }
  return results;
}

Ranges mismatches(const Failure& failure, const std::vector<double>& actual) {
  const std::vector<double> golden = failure.tape.values(failure.golden);
  Ranges wrong;
  for_each_mismatch_run(Tensor::over(DType::f64, {std::ssize(actual)}, actual.data()),
                        Tensor::over(DType::f64, {std::ssize(golden)}, golden.data()), failure.comparison.tolerance,
                        [&](std::int64_t begin, std::int64_t end) { append(wrong, {begin, end}); });
  return wrong;
}

}  // namespace

Ranges wrong_after(const Failure& failure, const Program& program, std::span<const Edit> edits) {
  flow::Ids needed = failure.actual;
  for (const Edit& edit : edits) {
    for (StepId step = 0; edit.partner && step < std::ssize(program.steps); ++step) {
      if (!edit.covers(program, step)) continue;
      for (const Event* event : program.steps[step].executions) {
        if (edit.slot < std::ssize(event->operands)) needed.append(partners_of(program, edit, *event));
      }
    }
  }
  const bool has_others = total_size(failure.wrong) < failure.comparison.mismatches;
  const Ranges others =
      has_others ? subtract(mismatches(failure, failure.tape.values(failure.actual)), failure.wrong) : Ranges();
  Ranges fewest;
  for (const bool is_wide : {false, true}) {
    const flow::Edit widening = [&](const Event& event, flow::Recipe& recipe) {
      if (is_wide && event.is_in_kernel() && event.role != Role::result) flow::widen(recipe);
    };
    const flow::Rewrite rewrite = [&](const Event& event, const flow::Evaluation& evaluation) {
      const auto filling = std::ranges::find(edits, program.step_of(event), &Edit::filling);
      if (filling != edits.end()) return std::vector<double>(event.count, filling->constant);
      const bool is_edited =
          std::ranges::any_of(edits, [&](const Edit& edit) { return edit.covers(program, program.step_of(event)); });
      return is_edited ? edited_results(program, edits, event, evaluation, is_wide) : std::vector<double>();
    };
    const flow::Evaluation evaluation(failure.tape, widening, needed, rewrite);
    Ranges wrong = subtract(mismatches(failure, evaluation.values(failure.actual)), others);
    if (!is_wide || total_size(wrong) < total_size(fewest)) fewest = std::move(wrong);
    if (fewest.empty()) break;
  }
  return fewest;
}

}  // namespace tileprobe::cause::logic
