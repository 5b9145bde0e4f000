#include "diagnose/judged.h"

#include "cause/root_cause.h"
#include "diagnose/launches.h"
#include "diagnose/retrial/retrial.h"

namespace tileprobe {
namespace {

// A verifier that lets more than this share through has more likely failed without saying so in its exit status.
constexpr double kLargestToleratedShare = 0.05;

/// A finding that takes the place of a birth keeps its kernel, launch and core.
std::vector<Finding> with_evidence_of(const std::vector<Finding>& births, std::vector<Finding> findings) {
  for (Finding& finding : findings) {
    const auto birth = std::ranges::find(births, finding.cause, &Finding::cause);
    for (const auto& entry : birth == births.end() ? Evidence() : birth->evidence) {
      if (std::ranges::count(finding.evidence, entry.first, &Evidence::value_type::first) == 0)
        finding.evidence.push_back(entry);
    }
  }
  return findings;
}

}  // namespace

bool Judged::is_acceptable() const {
  return !inquiry.findings.empty() &&
         std::ranges::all_of(inquiry.findings, [](const Finding& each) { return cause::is_harmless(each.cause); });
}

bool Judged::counts_as_failed(const TestOutcome& outcome) const {
  const Comparison& comparison = result.comparison;
  if (passed) return !*passed;
  if (!outcome.passed) return comparison.mismatches > 0;
  return output &&
         static_cast<double>(comparison.mismatches) > kLargestToleratedShare * static_cast<double>(comparison.count);
}

void Judged::add_faults(Report& report, bool has_faulty_launch) const {
  if (!inquiry.convicted.empty()) return append(report.findings, inquiry.findings);
  append(report.findings, inquiry.observed);
  std::vector<Finding> traced = with_evidence_of(births, inquiry.findings);
  // Tiles that go astray leave elements out of a result, and bring in others.
  if (std::ranges::any_of(inquiry.observed, may_be_consequence)) {
    for (Finding& finding : traced) finding.confirmed &= !cause::has_evidence(finding, "found_by", "counting");
  }
  // Beside a fault that the checks saw, an unproved one is likely its consequence.
  if (has_faulty_launch || !inquiry.observed.empty()) {
    sort_into(report, std::move(traced));
  } else {
    append(report.findings, std::move(traced));
  }
  if (is_acceptable() || (inquiry.findings.empty() && !inquiry.shares_cause)) append(report.findings, births);
}

}  // namespace tileprobe
