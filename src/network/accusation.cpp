#include "network/accusation.h"

#include <cmath>

#include <fmt/core.h>

#include "formats/wording.h"

namespace tileprobe::network {
namespace {

std::string how_far(const Gap& gap) {
  if (std::isfinite(gap.spread.error)) {
    const std::string overall = fmt::format("is off by {:.2g}", gap.spread.error);
    if (gap.basis == Gap::Basis::statistics) return overall + " in its statistics";
    return gap.spread.peak > 2 * gap.spread.error
               ? fmt::format("{}, and by {:.2g} at its worst", overall, gap.spread.peak)
               : overall;
  }
  if (gap.actual.nan && !gap.golden.nan) return "has NaNs that the golden lacks";
  if (gap.actual.infinity && !gap.golden.infinity) return "has infinities that the golden lacks";
  return "differs from the golden in its NaNs or infinities";
}

std::string how_near(const Ruling& ruling) {
  if (!ruling.input_error) return "its inputs were not dumped, and the outputs before it agree";
  if (*ruling.input_error > 0) return fmt::format("its inputs agree within {:.2g}", *ruling.input_error);
  return ruling.gap->basis == Gap::Basis::elements ? "its inputs are identical" : "its inputs have the same statistics";
}

/// Those just before a step, where a wrong input may have come from.
std::string unpaired_before(const Course& course, const Step& step) {
  std::string names;
  for (const Step* before = &step; before > course.steps.data() && before[-1].golden == nullptr && &step - before < 3;)
    names += fmt::format("{}`{}`", names.empty() ? "" : ", ", (--before)->actual->run());
  return names;
}

void describe_input(Finding& finding, const Course& course, const Step& step, const Ruling& ruling,
                    const std::string& title) {
  const std::string slot = ruling.operand->actual->slot();
  finding.message =
      fmt::format("the runs first differ in {} of {}, which no compared operator made wrong", slot, title);
  finding.seen =
      fmt::format("{} {}, where {:.2g} was to be expected", slot, how_far(*ruling.gap), ruling.grade.allowed);
  const std::string unpaired = unpaired_before(course, step);
  if (ruling.operand->actual->role == dumps::Role::parameter) {
    finding.fix = "check how this parameter is initialised, loaded and converted";
  } else if (unpaired.empty()) {
    finding.fix = "check that both runs get the same data and weights, and dump the code that makes this input";
  } else {
    finding.fix = "look at what ran just before it, and has no partner: " + unpaired;
  }
}

void describe_output(Finding& finding, const Step& step, const Ruling& ruling, const std::string& title) {
  const Gap& gap = *ruling.gap;
  const bool is_sure = ruling.grade.result == Result::wrong;
  finding.message = !is_sure             ? title + " adds more error than its inputs and rounding are likely to explain"
                    : ruling.input_error ? title + " is the first operator whose inputs agree and whose output does not"
                                         : title + " is the first operator whose output does not agree";
  finding.seen = fmt::format("{}; {} {}, where {:.2g} was to be expected", how_near(ruling),
                             ruling.operand->actual->slot(), how_far(gap), ruling.grade.allowed);
  finding.fix = step.actual->is_module()
                    ? "dump the calls inside this module, or run it alone on the dumped inputs"
                    : "run this operator alone on the dumped inputs; `tileprobe debug` on such a test finds the line";
  const std::optional<DType> dtype = ruling.operand->actual->dtype;
  if (gap.actual.infinity && dtype && gap.magnitude > largest(*dtype)) {
    finding.cause = Cause::overflow;
    finding.fix = fmt::format("the golden reaches {:.3g}, which {} cannot hold: use a wider type, or scale",
                              gap.magnitude, name(*dtype));
  }
  finding.confirmed = is_sure && ruling.has_exact_inputs && gap.basis == Gap::Basis::elements;
  if (finding.confirmed) finding.experiment = "Both runs gave it the same elements, and got different ones.";
}

}  // namespace

std::string title_of(const Course& course, const Step& step, bool is_one_of_many) {
  return formats::printable(fmt::format("`{}`{}", step.actual->run(), is_one_of_many ? " in " + course.name : ""));
}

Finding accusation(const Course& course, const Step& step, const Ruling& ruling, const std::string& title) {
  Finding finding{.cause = Cause::device_data};
  const bool is_output = ruling.operand->actual->role == dumps::Role::output;
  is_output ? describe_output(finding, step, ruling, title) : describe_input(finding, course, step, ruling, title);
  const dumps::Call &call = step.actual->call(), &other = step.golden->call();
  if (!ruling.grade.reason.empty()) finding.seen += "; " + ruling.grade.reason;
  if (step.golden->run() != step.actual->run())
    finding.seen += fmt::format(". Its partner is `{}`", step.golden->run());
  if (step.actual->type() == step.golden->type() && call.arguments != other.arguments) {
    finding.seen +=
        fmt::format(". Its other arguments are ({}), and the golden's ({})", call.arguments, other.arguments);
    finding.confirmed = false;
    finding.experiment.clear();
  }
  if (!call.enclosing.empty()) finding.seen += fmt::format(". It ran inside `{}`", call.enclosing);
  if (!call.site.empty()) finding.seen += ". It was called at " + call.site;
  finding.evidence = {{"operator", step.actual->run()},
                      {"golden_operator", step.golden->run()},
                      {"type", step.actual->type()},
                      {"part", course.name},
                      {"tensor", ruling.operand->actual->slot()},
                      {"error", ruling.gap->spread.error},
                      {"expected_error", ruling.grade.allowed},
                      {"module", call.enclosing},
                      {"site", call.site}};
  return finding;
}

}  // namespace tileprobe::network
