#include "repair/credit.h"

#include <fmt/core.h>

#include <algorithm>

#include "cause/root_cause.h"
#include "diagnose/verdict.h"

namespace tileprobe::repair {
namespace {

constexpr Text kByTrial = "with the patch, the whole test passes and the checks find no fault";

std::string quoted(Text text) {
  const std::size_t first = std::min(text.find_first_not_of(" \t"), text.size());
  return fmt::format("`{}`", text.substr(first, text.find_first_of("\r\n", first) - first));
}

std::string as_advice(const Change& change) {
  if (change.where.empty()) return "add " + quoted(change.text);
  if (change.text.empty()) return "remove " + quoted(change.where);
  return fmt::format("write {} in place of {}", quoted(change.text), quoted(change.where));
}

}  // namespace

Finding finding_from(const Repair& repair) {
  const Change& change = repair.change;
  return {.cause = repair.cause,
          .message = change.where.empty() ? fmt::format("{} is missing", quoted(change.text))
                     : change.text.empty()
                         ? fmt::format("{} is a step too many", quoted(change.where))
                         : fmt::format("{} stands where {} is wanted", quoted(change.where), quoted(change.text)),
          .location = repair.line,
          .label = "is mended by the patch",
          .fix = as_advice(change),
          .confirmed = true,
          .experiment = std::string(kByTrial),
          .evidence = {{"found_by", "trial edits"}}};
}

void confirm(Finding& finding, const Repair& repair) {
  if (cause::is_harmless(finding.cause)) return;  // A wider tolerance passes whether or not it is deserved.
  if (cause::is_guess(finding) || !finding.location) {
    const Cause cause = finding.cause == Cause::wrong_golden ? finding.cause : repair.cause;
    finding = finding_from({repair.line, repair.change, cause});
    return;
  }
  if (!finding.confirmed) finding.experiment = kByTrial;
  finding.confirmed = true;
  if (finding.location != repair.line && std::ranges::count(finding.related, repair.line, &Related::location) == 0)
    finding.related.push_back({repair.line, "is mended by the patch"});
}

void add_finding(Report& report, Finding finding) {
  const auto same = std::ranges::find_if(report.findings, [&](const Finding& old) {
    return old.cause == finding.cause && old.location == finding.location;
  });
  if (same == report.findings.end()) return report.findings.push_back(std::move(finding));
  *same = std::move(finding);
}

void attach(Report& report, const std::string& patch) {
  if (report.verdict != Verdict::acceptable) {
    std::erase_if(report.findings, [](const Finding& each) { return !each.confirmed; });
    consolidate(report);
    judge(report, {.passed = false}, nullptr);
  }
  for (Finding& finding : report.findings) finding.patch = patch;
}

}  // namespace tileprobe::repair
