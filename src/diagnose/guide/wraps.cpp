#include "diagnose/guide/wraps.h"

#include "cause/root_cause.h"
#include "diagnose/retrial/retrial.h"
#include "diagnose/verdict.h"
#include "trace/check.h"

namespace tileprobe::guide {
namespace wraps {
namespace {

bool holds(const Report& report, const Finding& finding) {
  return std::ranges::any_of(report.findings, [&](const Finding& other) {
    return other.cause == finding.cause && other.location == finding.location;
  });
}

/// A call that gets the whole value, and has no room for it either.
const Finding* narrow_field(const Report& report, const Report& wide) {
  const auto found = std::ranges::find_if(wide.findings, [&](const Finding& finding) {
    return cause::has_evidence(finding, "check", std::string(check::kPrecondition.code)) &&
           finding.message.find("and the most is") != std::string::npos && !holds(report, finding);
  });
  return found == wide.findings.end() ? nullptr : &*found;
}

}  // namespace
}  // namespace wraps

bool is_wrap(const Finding& note) {
  return note.location && cause::has_evidence(note, "check", std::string(check::kWrappedScalar.code));
}

std::vector<Location> wrapped_lines(const Report& report) {
  std::vector<Location> lines;
  for (const Finding& note : report.notes) {
    if (is_wrap(note) && std::ranges::count(lines, *note.location) == 0) lines.push_back(*note.location);
  }
  return lines;
}

std::optional<Report> with_wide_run(Report report, const Report& wide, const std::vector<Location>& lines) {
  const auto note = std::ranges::find_if(
      report.notes, [&](const Finding& each) { return is_wrap(each) && each.location == lines.front(); });
  if (note == report.notes.end() || wide.launches < report.launches) return std::nullopt;
  const bool passes = wide.verdict == Verdict::pass || wide.verdict == Verdict::acceptable;
  const Finding* field = wraps::narrow_field(report, wide);
  const auto is_gone = [&](const Finding& finding) {
    const bool may_follow = may_be_consequence(finding) || finding.cause == Cause::integer_overflow;
    return passes || (may_follow && (field != nullptr || !wraps::holds(wide, finding)));
  };
  const auto is_new = [&](const Finding& each) { return may_be_consequence(each) && !wraps::holds(report, each); };
  const bool improves = wide.obstacles.empty() && std::ranges::any_of(report.findings, is_gone) &&
                        std::ranges::none_of(wide.findings, is_new) && mismatches_in(wide) <= mismatches_in(report);
  if (!passes && field == nullptr && !improves) return std::nullopt;

  Finding finding = std::move(*note);
  report.notes.erase(note);
  finding.confirmed = true;
  finding.experiment = passes             ? "with 32 bits here, the test passes and the checks find no fault"
                       : field != nullptr ? "with 32 bits here, the whole value arrives: " + field->message
                                          : "with 32 bits here, its consequences are gone, and another fault remains";
  if (field != nullptr) finding.fix = field->fix;
  for (const Location& line : std::span(lines).subspan(1)) finding.related.push_back({line, "needs a wider type too"});
  for (const Finding& other : report.findings) {
    if (is_gone(other)) add_consequence(finding, other);
  }
  std::erase_if(report.findings, is_gone);
  report.findings.insert(report.findings.begin(), std::move(finding));
  if (!passes && field == nullptr) std::ranges::copy(wide.findings, std::back_inserter(report.findings));
  for (ComparisonResult& result : report.comparisons) result.suspects.clear();
  consolidate(report);
  judge(report, {.passed = false}, nullptr);
  return report;
}

}  // namespace tileprobe::guide
