#include "diagnose/verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "cause/root_cause.h"

#include "diagnose/guide/wraps.h"
#include "diagnose/suppression.h"
#include "review/review.h"

namespace tileprobe {
namespace {

constexpr std::size_t kMaxNotes = 20;

/// What corrupts this run comes before what only hardware's timing would bring out.
int rank(const Finding& finding) {
  if (cause::is_harmless(finding.cause)) return 4;
  switch (finding.cause) {
    case Cause::argument_mismatch:
      return 0;
    case Cause::core_overlap:
      return 2;
    case Cause::missing_sync:
      return 3;
    default:
      return 1;
  }
}

bool mentions(const Finding& finding, const Location& line) {
  return finding.location == line || std::ranges::count(finding.related, line, &Related::location) > 0;
}

template <typename Repeats>
void drop_repeats(std::vector<Finding>& findings, Repeats repeats) {
  std::vector<Finding> kept;
  for (Finding& finding : findings) {
    if (std::ranges::none_of(kept, [&](const Finding& earlier) { return repeats(earlier, finding); }))
      kept.push_back(std::move(finding));
  }
  findings = std::move(kept);
}

std::string sentence(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text.ends_with('.') ? text : text + '.';
}

std::string counted(std::size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string why_inconclusive(const Report& report, const TestOutcome& outcome, const ComparisonResult* failed) {
  if (!report.obstacles.empty()) return report.obstacles.front().message;
  if (report.launches == 0)
    return outcome.passed ? "the test launched no kernel"
                          : "the test failed before it launched a kernel: " + outcome.failure;
  if (!report.suppressed.empty()) return "the test fails, and nothing explains it but what is suppressed";
  if (failed != nullptr) return headline(failed->comparison) + ", and no check explains it";
  return fmt::format("the test failed ({}), and no check explains it; name its golden with --golden", outcome.failure);
}

}  // namespace

void add_consequence(Finding& cause, const Finding& consequence) {
  if (consequence.location && !mentions(cause, *consequence.location))
    cause.related.push_back({*consequence.location, "as a consequence: " + consequence.label});
}

void consolidate(Report& report) {
  std::ranges::stable_sort(report.findings, {}, rank);
  drop_repeats(report.findings, [](const Finding& earlier, const Finding& later) {
    if (!later.location) return earlier.message == later.message;
    const bool is_hazard = later.cause == Cause::missing_sync;
    return earlier.location == later.location && (earlier.cause == later.cause || !is_hazard);
  });
  drop_repeats(report.notes, [](const Finding& earlier, const Finding& later) {
    return earlier.location == later.location && earlier.cause == later.cause && earlier.label == later.label;
  });
  std::erase_if(report.notes, [&](const Finding& note) {
    if (std::ranges::count(note.evidence, "cleared", &Evidence::value_type::first) > 0) return false;
    return note.location && std::ranges::any_of(report.findings, [&](const Finding& finding) {
             // A wrap may yet turn out to be that finding's cause.
             if (guide::is_wrap(note)) return finding.cause == note.cause && finding.location == note.location;
             return mentions(finding, *note.location);
           });
  });
  std::ranges::stable_sort(report.notes, std::greater(), risk_of);
  report.notes.resize(std::min(report.notes.size(), kMaxNotes));
}

void judge(Report& report, const TestOutcome& outcome, const ComparisonResult* failed) {
  suppress(report);
  const auto harmless = std::ranges::find_if(report.findings, cause::is_harmless, &Finding::cause);
  const bool is_acceptable =
      !report.findings.empty() && harmless == report.findings.begin() && failed == nullptr && report.obstacles.empty();
  if (!is_acceptable) {
    report.notes.insert(report.notes.end(), harmless, report.findings.end());
    report.findings.erase(harmless, report.findings.end());
  }
  if (is_acceptable) {
    report.verdict = Verdict::acceptable;
    report.summary = sentence(report.findings.front().message);
  } else if (!report.findings.empty()) {
    report.verdict = Verdict::bug;
    report.summary = sentence(report.findings.front().message);
    if (report.findings.size() > 1)
      report.summary +=
          fmt::format(" {} found.", counted(report.findings.size() - 1, "more fault was", "more faults were"));
  } else if (outcome.passed && failed == nullptr && report.launches > 0 && report.obstacles.empty()) {
    report.verdict = Verdict::pass;
    report.summary = fmt::format("The test passes, and the checks find no fault in {}.",
                                 counted(report.launches, "launch", "launches"));
  } else {
    report.verdict = Verdict::inconclusive;
    report.summary = sentence(why_inconclusive(report, outcome, failed));
  }
  if (report.findings.empty() && !report.notes.empty())
    report.summary += fmt::format(" See {} on what is risky.", counted(report.notes.size(), "note", "notes"));
  if (!report.suppressed.empty())
    report.summary += fmt::format(" {} suppressed.", counted(report.suppressed.size(), "finding is", "findings are"));
}

}  // namespace tileprobe
