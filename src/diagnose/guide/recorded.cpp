#include "diagnose/guide/recorded.h"

#include <fmt/core.h>

#include <algorithm>

#include "diagnose/golden.h"
#include "diagnose/guide/likeness.h"
#include "diagnose/verdict.h"

namespace tileprobe::guide {
namespace {

/// Other random data keeps a fault's place and roughly its extent. A case that misses an earlier one's work does not.
bool resembles(const ComparisonResult& one, const ComparisonResult& other) {
  constexpr std::int64_t kSlack = 4;
  const auto [fewer, more] = std::minmax(one.comparison.mismatches, other.comparison.mismatches);
  return one.location == other.location && one.comparison.shape == other.comparison.shape && more <= 2 * fewer + kSlack;
}

/// The first run lacks a comparison whose golden came from the tape, unless it found the same golden in a variable.
Report as_seen_without_tape(const Report& first, Report recorded) {
  std::erase_if(recorded.comparisons, [&](const ComparisonResult& result) {
    return result.golden_source == kGoldenFromTape && !has_comparison_like(first, result);
  });
  return recorded;
}

/// Whether the recorded run shows a fault, in failures like the first run's.
bool is_conviction(const Report& first, const Report& recorded) {
  const auto before = failed_comparisons(first);
  const Report seen = as_seen_without_tape(first, recorded);
  const auto after = failed_comparisons(seen);
  return recorded.verdict == Verdict::bug && !after.empty() && std::ranges::all_of(after, [&](const auto* result) {
           return std::ranges::any_of(before, [&](const auto* earlier) { return resembles(*result, *earlier); });
         });
}

bool repeats(const Report& first, const Report& recorded) {
  return has_same_numbers(first, as_seen_without_tape(first, recorded)) &&
         recorded.obstacles.size() == first.obstacles.size() && recorded.verdict != Verdict::pass;
}

Reading not_repeatable(const Report& recorded) {
  const bool passes = recorded.verdict == Verdict::pass;
  return {.step = Step::repeat,
          .result = passes ? Result::passes : Result::mixed,
          .conclusion = fmt::format("In a second run {}. The test may depend on the time, on a file that it changes, "
                                    "or on random numbers that --seed does not reach.",
                                    passes ? "the test passes" : how_it_failed(recorded)),
          .warning = "The test is not repeatable."};
}

}  // namespace

std::optional<Reading> read_repeat(const Report& first, const Report& again) {
  return repeats(first, again) ? std::nullopt : std::optional(not_repeatable(again));
}

Report with_recording(Report first, Report recorded) {
  if (repeats(first, recorded)) return recorded;
  if (recorded.obstacles.size() > first.obstacles.size()) {
    const Reading broken{.step = Step::repeat,
                         .result = Result::not_run,
                         .conclusion = fmt::format("The recorded run stopped: {}.", recorded.obstacles.back().message),
                         .warning = "The test could not be recorded, so no root cause was sought."};
    return with_readings(std::move(first), {broken});
  }
  const Reading reading = not_repeatable(recorded);
  // A fault that other data shows at the same comparison is a fault all the same. Harmlessness does not carry over.
  const bool convicts = is_conviction(first, recorded) && recorded.findings.size() > first.findings.size();
  return with_readings(std::move(convicts ? recorded : first), {reading});
}

std::optional<Report> with_recorded_cases(Report first, Report recorded) {
  const bool convicts = is_conviction(first, recorded);
  if (!convicts && !repeats(first, recorded)) return std::nullopt;
  recorded.launches = first.launches;
  recorded.watched = std::move(first.watched);
  recorded.obstacles = std::move(first.obstacles);
  // In a recorded run that is not a bug, the failed comparisons are the first's, and may have other suspects.
  std::erase_if(recorded.comparisons,
                [&](const ComparisonResult& result) { return convicts || result.comparison.mismatches == 0; });
  for (ComparisonResult& result : first.comparisons) {
    result.suspects.clear();
    if (convicts || result.comparison.mismatches == 0) recorded.comparisons.push_back(std::move(result));
  }
  recorded.findings.insert(recorded.findings.end(), first.findings.begin(), first.findings.end());
  recorded.notes.insert(recorded.notes.end(), first.notes.begin(), first.notes.end());
  consolidate(recorded);
  if (convicts || first.verdict == Verdict::bug) judge(recorded, {.passed = false}, nullptr);
  return recorded;
}

Report stopped_by(Report report, std::string_view reason) {
  report.summary += fmt::format(" The search was cut short by {}.", reason);
  return report;
}

}  // namespace tileprobe::guide
