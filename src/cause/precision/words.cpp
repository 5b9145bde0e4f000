#include "cause/precision/words.h"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "compare/wording.h"
#include "flow/meaning.h"

namespace tileprobe::cause::precision {

std::optional<Example> example_at(const Sample& sample, const Remedy& remedy, Site line) {
  std::optional<Example> best;
  double largest_change = -1;
  sample.visit_behind_wrong(remedy.part, [&](const flow::Event& event, const Ranges& results) {
    const Step& step = sample.stage.step(event);
    flow::Recipe recipe = event.recipe;
    if (step.line == line && recipe.kind != flow::Kind::move) remedy.apply(step, recipe);
    if (recipe == event.recipe) return;
    const std::vector<Numbers> operands = sample.operands_of(event);
    const Numbers recorded = sample.results_of(event), remedied = flow::results_of(event, recipe, operands);
    for (const Range range : results) {
      for (std::int64_t i = range.begin; i < range.end; ++i) {
        const double moved = distance(recorded[i], remedied[i]);
        const double change = moved > 0 && std::isfinite(moved) ? moved / std::abs(remedied[i]) : moved;
        if (change <= largest_change) continue;
        largest_change = change;
        const bool has_operand = !operands.empty() && event.length > 0;
        best = {&event, has_operand ? operands[0][event.line_of(0, i).begin] : remedied[i], recorded[i], remedied[i]};
      }
    }
  });
  return best;
}

std::string call_of(const flow::Tape& tape, const flow::Event& event) {
  if (event.recipe.kind == flow::Kind::constant) return "a constant";
  if (const std::string& call = tape.sites.call(event.place.site); !call.empty()) return call;
  return event.recipe.kind == flow::Kind::map ? std::string(name(event.recipe.op)) : "this step";
}

std::string lines_text(const flow::Tape& tape, const Lines& lines) {
  std::set<int> numbers;
  for (const Site line : lines) {
    if (line != kNoSite) numbers.insert(tape.sites.lines(line).front().line);
  }
  if (numbers.empty()) return "this step";
  std::string text = numbers.size() == 1 ? "line " : "lines ";
  for (const int number : numbers) {
    if (number != *numbers.begin()) text += number == *numbers.rbegin() ? " and " : ", ";
    text += std::to_string(number);
  }
  return text;
}

std::string symptom(const Inquest& inquest) {
  const Comparison& comparison = inquest.failure.comparison;
  const std::int64_t first = inquest.failure.wrong.front().begin, count = total_size(inquest.failure.wrong);
  const Values& recorded = inquest.whole.recorded;
  const std::string actual = fmt::format("{:.6g}", recorded.actual[first]);
  const int digits = actual == fmt::format("{:.6g}", recorded.golden[first]) ? 10 : 6;
  return fmt::format("{} of {}{} {}; {}{} is {:.{}g}, expected {:.{}g}", count, counted(comparison.count, "element"),
                     comparison.name.empty() ? "" : fmt::format(" of `{}`", comparison.name),
                     count == 1 ? "differs" : "differ", comparison.name.empty() ? "element " : comparison.name,
                     to_string(coordinates_of(comparison.shape, first)), recorded.actual[first], digits,
                     recorded.golden[first], digits);
}

std::string overflow_advice(const flow::Recipe& recipe) {
  if (!is_float(recipe.dtype)) return "cast the operands to a wider type first";
  if (recipe.kind == flow::Kind::map && recipe.op == Op::exp)
    return "subtract the maximum before the exponential, or clamp its argument";
  return largest(recipe.dtype) < 1e38 ? "compute this step in fp32, or scale the values first"
                                      : "scale the values first";
}

Finding finding_at(const Inquest& inquest, Cause cause, const flow::Event& event, Wording wording) {
  wording.seen = symptom(inquest) + (wording.seen.empty() ? "" : "; ") + wording.seen;
  Finding finding = to_finding(cause, event.place.site, wording, inquest.whole.tape.sites);
  if (event.is_in_kernel()) finding.evidence.emplace_back("launch", std::int64_t{event.place.launch});
  finding.evidence.emplace_back("elements", total_size(inquest.failure.wrong));
  return finding;
}

void add_experiment(Finding& finding, const Inquest& inquest, const std::string& change, const Ranges& remaining) {
  const Comparison& comparison = inquest.failure.comparison;
  const std::int64_t wrong = total_size(inquest.failure.wrong), left = total_size(remaining);
  finding.confirmed = left == 0;
  if (left > 0) {
    finding.experiment =
        fmt::format("with {}, {} still {}", change, counted(left, "element"), left == 1 ? "differs" : "differ");
  } else if (wrong < comparison.mismatches) {
    finding.experiment = fmt::format("with {}, these {} match", change, counted(wrong, "element"));
  } else {
    finding.experiment = comparison.count == 1
                             ? fmt::format("with {}, it matches", change)
                             : fmt::format("with {}, all {} elements match", change, comparison.count);
  }
}

}  // namespace tileprobe::cause::precision
