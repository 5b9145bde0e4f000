#include "cause/logic/confirm.h"

#include "cause/logic/wording.h"
#include "cause/root_cause.h"
#include "flow/evaluation.h"
#include "flow/meaning.h"

namespace tileprobe::cause::logic {
namespace {

constexpr int kMostCastsTried = 6;

flow::Ids partners_of(const Program& program, const Edit& edit, const Event& event) {
  const std::int64_t count = edit.slot == kResult ? event.count : event.operands[edit.slot].size();
  const Event* execution = edit.partner->execution_for(program, event);
  flow::Ids ids;
  for (std::int64_t i = 0; i < count; ++i)
    ids.append(execution != nullptr ? edit.partner->element(*execution, i, count) : kUnknown);
  return ids;
}

/// What the op that is regrouped with an event took for each of that event's results; unknown where there is no such
/// op.
std::array<flow::Ids, 2> inner_operands(const Program& program, const Edit& edit, const Event& event) {
  std::array<flow::Ids, 2> ids;
  for (std::int64_t i = 0; i < event.count; ++i) {
    const Id id = program.origin_of(event.operands[edit.slot].at(i));
    const Event* inner = id != kUnknown ? &program.tape.event_of(id) : nullptr;
    const bool fits = inner != nullptr && inner->operands.size() == 2 && inner->length == 1;
    for (const int slot : {0, 1}) ids[slot].append(fits ? inner->operands[slot].at(id - inner->first) : kUnknown);
  }
  return ids;
}

std::vector<double> regrouped(const Program& program, const Edit& edit, const Event& event,
                              const flow::Evaluation& evaluation, const flow::Recipe& recipe) {
  const auto [left, right] = inner_operands(program, edit, event);
  const std::vector<double> own = evaluation.values(event.operands[edit.slot]), lefts = evaluation.values(left),
                            rights = evaluation.values(right);
  std::vector<double> results = evaluation.values(event.operands[1 - edit.slot]);
  for (std::int64_t i = 0; i < event.count; ++i) {
    const double other = results[i];
    results[i] = left.at(i) != kUnknown ? edit.grouping.of({lefts[i], rights[i], other})
                 : edit.slot == 0       ? exactly(recipe.op, own[i], other)
                                        : exactly(recipe.op, other, own[i]);
  }
  flow::round_to(recipe.dtype, results);
  return results;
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
                                   const flow::Evaluation& evaluation, const flow::Edit& change) {
  const StepId step = program.step_of(event);
  flow::Recipe recipe = event.recipe;
  change(event, recipe);
  std::vector<std::vector<double>> operands;
  for (const flow::Ids& operand : event.operands) operands.push_back(evaluation.values(operand));
  std::vector<double> results;
  for (const Edit& edit : edits) {
    if (!edit.covers(program, step) || edit.slot >= std::ssize(operands)) continue;
    if (edit.form == Edit::Form::recipe) {
      change(event, recipe = edit.recipe);
    } else if (edit.form == Edit::Form::regroup) {
      results = regrouped(program, edit, event, evaluation, recipe);
    } else if (edit.form == Edit::Form::remove) {
      results = operands[edit.slot];
    } else if (edit.slot != kResult) {
      amend_all(program, edit, event, evaluation, operands[edit.slot]);
    }
  }
  if (results.empty()) results = flow::results_of(event, recipe, std::move(operands));
  for (const Edit& edit : edits) {
    if (!edit.covers(program, step) || edit.form != Edit::Form::insert || edit.slot != kResult) continue;
    amend_all(program, edit, event, evaluation, results);
    flow::round_to(recipe.dtype, results);
  }
  return results;
}

/// Some edits, on the whole tape.
class WholeTrial {
 public:
  WholeTrial(const Failure& failure, const Program& program, std::span<const Edit> edits)
      : failure_(failure),
        program_(program),
        edits_(edits),
        tolerance_(tolerance_for_mends(failure)),
        needed_(failure.actual) {
    for (const Edit& edit : edits) {
      for (StepId step = 0; step < std::ssize(program.steps); ++step) {
        if (edit.covers(program, step)) need_operands(edit, program.steps[step]);
      }
    }
    if (total_size(failure.wrong) < failure.comparison.mismatches)
      others_ = subtract(mismatches(failure.tape.values(failure.actual)), failure.wrong);
  }

  /// What stays wrong if the kernel is changed in this way too.
  [[nodiscard]] Ranges wrong_with(const flow::Edit& change) const {
    const flow::Edit in_kernel = [&](const Event& event, flow::Recipe& recipe) {
      if (event.is_in_kernel() && event.role != Role::result) change(event, recipe);
    };
    const flow::Rewrite rewrite = [&](const Event& event, const flow::Evaluation& evaluation) {
      const StepId step = program_.step_of(event);
      const auto filling = std::ranges::find(edits_, step, &Edit::filling);
      if (filling != edits_.end()) return std::vector<double>(event.count, filling->constant);
      const bool is_edited = std::ranges::any_of(edits_, [&](const Edit& edit) { return edit.covers(program_, step); });
      return is_edited ? edited_results(program_, edits_, event, evaluation, in_kernel) : std::vector<double>();
    };
    const std::vector<double> actual =
        flow::Evaluation(failure_.tape, in_kernel, needed_, rewrite).values(failure_.actual);
    return subtract(mismatches(actual), others_);
  }

 private:
  void need_operands(const Edit& edit, const Step& step) {
    for (const Event* event : step.executions) {
      if (edit.slot >= std::ssize(event->operands)) continue;
      if (edit.partner) needed_.append(partners_of(program_, edit, *event));
      if (edit.form != Edit::Form::regroup) continue;
      for (const flow::Ids& operand : inner_operands(program_, edit, *event)) needed_.append(operand);
    }
  }

  [[nodiscard]] Ranges mismatches(const std::vector<double>& actual) const {
    const std::vector<double> golden = failure_.tape.values(failure_.golden);
    Ranges wrong;
    for_each_mismatch_run(Tensor::over(DType::f64, {std::ssize(actual)}, actual.data()),
                          Tensor::over(DType::f64, {std::ssize(golden)}, golden.data()), tolerance_,
                          [&](std::int64_t begin, std::int64_t end) { append(wrong, {begin, end}); });
    return wrong;
  }

  const Failure& failure_;
  const Program& program_;
  std::span<const Edit> edits_;
  Tolerance tolerance_;
  flow::Ids needed_;
  Ranges others_;  // Wrong for another cause.
};

/// The one cast to a 16-bit float that keeps the edited kernel from passing.
std::optional<Finding> harmful_cast(const Failure& failure, const Program& program, const WholeTrial& trial) {
  int tried = 0;
  for (StepId step = 0; step < std::ssize(program.steps) && tried < kMostCastsTried && failure.has_time(); ++step) {
    const Event& cast = program.steps[step].event();
    const flow::Recipe& own = cast.recipe;
    if (!cast.is_in_kernel() || own.kind != Kind::cast || !is_float(own.dtype) || bits(own.dtype) >= 32) continue;
    ++tried;
    const auto passes_with = [&](DType dtype) {
      const auto change = [&](const Event& event, flow::Recipe& recipe) {
        if (program.step_of(event) == step) recipe = {Kind::cast, dtype};
      };
      return trial.wrong_with(change).empty();
    };
    const bool is_biased = own.round != Round::nearest_even && passes_with(own.dtype);
    if (!is_biased && !passes_with(DType::f32)) continue;
    Finding finding = finding_at(program, cast, is_biased ? Cause::round_mode : Cause::low_precision);
    finding.label = is_biased ? fmt::format("rounds by `{}`", operation_of(own))
                              : fmt::format("rounds its result to {}", name(own.dtype));
    finding.message = fmt::format("{} {}, which loses too much here", call_of(program, cast), finding.label);
    finding.fix = is_biased ? "give it the round mode that rounds to nearest, ties to even"
                            : "keep this value in fp32, and round only the final result";
    finding.experiment = is_biased ? "with it rounding to nearest" : "with it in fp32";
    finding.evidence = {{"edit", is_biased ? "round-mode" : "widen"},
                        {"used", is_biased ? operation_of(own) : std::string(name(own.dtype))},
                        {"wanted", is_biased ? "nearest_even" : "fp32"}};
    return finding;
  }
  return std::nullopt;
}

}  // namespace

Remainder remainder_after(const Failure& failure, const Program& program, std::span<const Edit> edits) {
  const WholeTrial trial(failure, program, edits);
  Ranges wrong = trial.wrong_with([](const Event&, flow::Recipe&) {});
  if (wrong.empty()) return {};
  Ranges in_fp64 = trial.wrong_with([](const Event&, flow::Recipe& recipe) { flow::widen(recipe); });
  if (total_size(in_fp64) >= total_size(wrong)) return {std::move(wrong)};
  std::optional<Finding> cast = in_fp64.empty() ? harmful_cast(failure, program, trial) : std::nullopt;
  return {std::move(in_fp64), !cast, std::move(cast)};
}

}  // namespace tileprobe::cause::logic
