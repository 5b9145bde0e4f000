#include "diagnose/guide/reading.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "diagnose/guide/likeness.h"

namespace tileprobe::guide {
namespace {

struct StepWords {
  std::string_view key;
  std::string_view name;
  std::string_view change;
};

// In the order of Step.
constexpr auto kSteps = std::to_array<StepWords>({
    {"one_block", "A", "one block"},
    {"series", "A", "the cores in series"},
    {"barriers", "B", "a full barrier before every instruction"},
    {"inputs", "C", "ones, a ramp and other random inputs"},
    {"sizes", "D", "smaller sizes"},
    {"seeds", "seeds", "other garbage in memory, and another order of the cores"},
    {"schedules", "schedules", "the cores in reverse"},
    {"suite", "suite", "the test's own cases"},
    {"repeat", "repeat", "no change"},
});

constexpr auto kResults = std::to_array<std::string_view>({"passes", "fails", "mixed", "not applicable", "not run"});
constexpr auto kOrder = std::to_array<std::string_view>({"repeat", "suite", "A", "B", "C", "D", "fp32"});

const StepWords& words_of(Step step) { return kSteps.at(static_cast<std::size_t>(step)); }
std::string_view word_of(Result result) { return kResults.at(static_cast<std::size_t>(result)); }

std::string_view why_not_applicable(Step step, const Setting& setting) {
  const bool is_about_cores = step == Step::one_block || step == Step::series || step == Step::schedules;
  if (is_about_cores && setting.most_blocks == 0) return "In PyPTO the compiler shares out the work among the cores.";
  if (is_about_cores && setting.most_blocks == 1) return "Every launch has one block already.";
  if (step == Step::barriers && setting.most_blocks == 0) return "In PyPTO the compiler places the syncs.";
  if (step == Step::sizes && !setting.has_sizes)
    return "No constant, local or parameter of a Python test was found that sets a size; name one with --vary.";
  return {};
}

/// Once the cause is known, an experiment is worth its run only if it tests that cause or the verdict's stability.
bool can_add_to(const Report& report, Step step) {
  if (report.verdict == Verdict::acceptable)
    return step == Step::seeds || step == Step::schedules || step == Step::inputs;
  if (std::ranges::none_of(report.findings, &Finding::confirmed)) return report.verdict != Verdict::pass;
  if (step == Step::one_block || step == Step::series) return has_finding(report, Cause::core_overlap);
  return step == Step::barriers && has_finding(report, Cause::missing_sync);
}

bool is_unrepeatable(const Report& report) {
  return std::ranges::any_of(report.experiments, [](const Experiment& each) {
    return each.name == words_of(Step::repeat).name && each.result != word_of(Result::not_run);
  });
}

int weight_of(Cause cause, const std::vector<Reading>& readings) {
  constexpr int kLeading = 3;
  int weight = 0;
  for (const Reading& reading : readings) {
    if (const auto found = std::ranges::find(reading.favours, cause); found != reading.favours.end())
      weight += found == reading.favours.begin() ? kLeading : kLeading - 1;
    if (std::ranges::count(reading.disfavours, cause) > 0) --weight;
  }
  return weight;
}

/// An experiment may point to a cause that the pattern of errors did not.
void add_suspects(std::vector<Suspect>& suspects, const std::vector<Reading>& readings) {
  for (const Reading& reading : readings) {
    if (reading.favours.empty() || std::ranges::count(suspects, reading.favours.front(), &Suspect::cause) > 0) continue;
    suspects.push_back({reading.favours.front(), fmt::format("experiment {} points to it", words_of(reading.step).name),
                        reading.conclusion});
  }
}

void rank_suspects(Report& report, const std::vector<Reading>& readings) {
  const auto weight = [&](const auto& each) { return weight_of(each.cause, readings); };
  for (ComparisonResult& result : report.comparisons) {
    if (result.suspects.empty()) continue;
    add_suspects(result.suspects, readings);
    std::ranges::stable_sort(result.suspects, std::greater(), weight);
  }
  std::ranges::stable_sort(report.notes, std::greater(), weight);
}

}  // namespace

Step parse_step(std::string_view name) {
  const auto found = std::ranges::find(kSteps, name, &StepWords::key);
  if (found == kSteps.end()) refuse("there is no experiment '{}'", name);
  return static_cast<Step>(found - kSteps.begin());
}

std::optional<Reading> excuse(Step step, const Report& report, const Setting& setting) {
  if (const std::string_view why = why_not_applicable(step, setting); !why.empty())
    return Reading{step, Result::not_applicable, std::string(why)};
  if (is_unrepeatable(report))
    return Reading{step, Result::not_run, "With a test that is not repeatable, it would show nothing."};
  if (setting.is_demanded || can_add_to(report, step)) return std::nullopt;
  return Reading{step, Result::not_run,
                 report.verdict == Verdict::pass ? "The test passes." : "The cause is known without it."};
}

Report with_readings(Report report, const std::vector<Reading>& readings) {
  for (const Reading& reading : readings) {
    if (reading.step == Step::repeat && is_unrepeatable(report)) continue;
    const StepWords& words = words_of(reading.step);
    report.experiments.push_back({std::string(words.name),
                                  reading.change.empty() ? std::string(words.change) : reading.change,
                                  std::string(word_of(reading.result)), reading.conclusion});
    if (!reading.warning.empty() && report.summary.find(reading.warning) == std::string::npos)
      report.summary += " " + reading.warning;
  }
  std::ranges::stable_sort(report.experiments, {},
                           [](const Experiment& each) { return std::ranges::find(kOrder, each.name); });
  if (report.verdict == Verdict::inconclusive) rank_suspects(report, readings);
  return report;
}

}  // namespace tileprobe::guide
