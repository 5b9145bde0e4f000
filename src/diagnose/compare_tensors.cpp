#include "diagnose/compare_tensors.h"

#include <algorithm>

#include "base/error.h"
#include "compare/wording.h"
#include "diagnose/spectator.h"
#include "diagnose/suspects.h"

namespace tileprobe {
namespace {

std::string summary_by_standard(const Report& report, const ComparisonResult* first_failed, std::int64_t failed) {
  const std::string& standard = report.comparisons[0].acceptance->standard;
  const std::int64_t count = std::ssize(report.comparisons);
  if (failed == 0 && count > 1) return fmt::format("All {} tensors meet the standard {}.", count, standard);
  if (failed == 0) return fmt::format("`{}` meets the standard {}.", report.comparisons[0].comparison.name, standard);
  const std::string first = fmt::format("`{}` fails the standard {}", first_failed->comparison.name, standard);
  return failed > 1 ? fmt::format("{}, the first of {} among {} tensors.", first, failed, count) : first + ".";
}

std::string summary_of(const Report& report, const ComparisonResult* first_failed, std::int64_t failed) {
  const std::int64_t count = std::ssize(report.comparisons);
  std::string summary = fmt::format("All {} tensors match.", count);
  if (count == 0) summary = "Nothing was compared.";
  if (count == 1) summary = headline(report.comparisons[0].comparison) + ".";
  if (count > 1 && failed > 0) {
    summary = fmt::format("{} of {} tensors {} `{}`.", failed, count,
                          failed == 1 ? "differs:" : "differ, the first being", first_failed->comparison.name);
  }
  if (count > 0 && report.comparisons[0].acceptance) {
    summary = summary_by_standard(report, first_failed, failed);
  } else if (count == 1 && failed == 1) {
    const Pattern& pattern = first_failed->comparison.patterns.front();
    summary += fmt::format(" The pattern is {}: {}.", name(pattern.kind), pattern.description);
  }
  if (!report.obstacles.empty())
    summary += fmt::format(" {} could not be compared.", counted(std::ssize(report.obstacles), "item"));
  summary[0] = static_cast<char>(std::toupper(summary[0]));
  return summary;
}

}  // namespace

void CompareOptions::check() const {
  tolerance.check();
  if (standard && (tolerance.rtol || tolerance.atol))
    refuse("a standard has its own limits, so it takes no rtol or atol");
  if (standard) standard->check_peer(peer.has_value());
  if (peer && !standard) refuse("a peer is for a standard, and none is named (--standard)");
}

ComparisonResult analyse(const Tensor& actual, const Tensor& golden, const ToleranceRequest& tolerance) {
  ComparisonResult result{.comparison = compare(actual, golden, tolerance.resolve(actual.dtype, golden.dtype))};
  result.suspects = suspects_of(result.comparison);
  if (spectator()) spectator()({actual, golden, result.comparison});
  return result;
}

ComparisonResult analyse(const Tensor& actual, const Tensor& golden, const Tensor* peer,
                         const CompareOptions& options) {
  if (!options.standard) return analyse(actual, golden, options.tolerance);
  auto [comparison, acceptance] = options.standard->examine(actual, golden, peer);
  ComparisonResult result{.comparison = std::move(comparison), .acceptance = std::move(acceptance)};
  if (!result.passed() || !result.acceptance->hidden.empty()) result.suspects = suspects_of(result.comparison);
  return result;
}

void point_out_hidden_patterns(Report& report) {
  constexpr int kMostNotes = 5;
  int count = 0;
  for (const ComparisonResult& result : report.comparisons) {
    if (!result.acceptance || result.acceptance->hidden.empty() || ++count > kMostNotes) continue;
    const std::string message =
        fmt::format("`{}` meets {}, and that hides a pattern", result.comparison.name, result.acceptance->standard);
    report.notes.push_back({.cause = result.suspects.empty() ? Cause::device_data : result.suspects.front().cause,
                            .message = message,
                            .seen = result.acceptance->hidden,
                            .fix = "rounding leaves no such pattern: look at those elements before trusting the pass"});
    if (count == 1)
      report.summary +=
          fmt::format(" The pass of `{}` hides a pattern: {}.", result.comparison.name, result.acceptance->hidden);
  }
}

void judge_comparisons(Report& report) {
  const auto has_failed = [](const ComparisonResult& result) { return !result.passed(); };
  const auto failed = std::ranges::count_if(report.comparisons, has_failed);
  report.verdict = failed > 0 ? Verdict::bug : report.obstacles.empty() ? Verdict::pass : Verdict::inconclusive;
  report.summary =
      summary_of(report, failed > 0 ? &*std::ranges::find_if(report.comparisons, has_failed) : nullptr, failed);
  point_out_hidden_patterns(report);
}

}  // namespace tileprobe
