#include "diagnose/conclusion.h"

#include "device/device.h"
#include "diagnose/graph/caveats.h"
#include "diagnose/graph/search.h"
#include "diagnose/launches.h"
#include "diagnose/nonfinite.h"
#include "diagnose/spectator.h"
#include "diagnose/unwritten.h"
#include "diagnose/verdict.h"

namespace tileprobe {
namespace {

constexpr std::size_t kMaxComparisonsOfAKind = 100;
constexpr std::size_t kMaxUncomparedOutputs = 8;
// Poison is 1e10 or more in fp32 and bf16.
constexpr double kPoisonedError = 1e8;

Finding tolerated(const ComparisonResult& result) {
  return {.cause = Cause::tolerance,
          .message = headline(result.comparison) + ", and the test lets that pass",
          .location = result.location,
          .label = "compares them"};
}

/// Outputs that the test post-processed, or judged where we could not see.
void add_uncompared(Ledger& ledger, Report& report, bool has_failure, const Comparison* failed) {
  const bool shows_poison = failed != nullptr && failed->max_abs > kPoisonedError;
  std::size_t seen = 0;
  for (const Output& output : recent_outputs()) {
    if (ledger.has_compared(output) || output.trace().stores.empty() || ++seen > kMaxUncomparedOutputs) continue;
    const bool is_result = has_failure && output.record == Device::instance().history().back().get();
    sort_into(report, garbage_in(output, is_result, ledger.experiments));
    if (auto finding = is_result ? unwritten_in(output, shows_poison) : std::nullopt)
      sort_into(report, {std::move(*finding)});
    sort_into(report, nonfinite_in(output, is_result, failed));
  }
}

}  // namespace

Report conclusion_of(Ledger& ledger, const TestOutcome& outcome) {
  const Device& device = Device::instance();
  Report report{.findings = device.host_findings(),
                .notes = device.host_notes(),
                .launches = count_launches(),
                .assumptions = assumptions_of_run()};
  std::set<std::int32_t> convicted, explained;
  for (const Judged& judged : ledger.comparisons)
    convicted.insert(judged.inquiry.convicted.begin(), judged.inquiry.convicted.end());
  for (const auto& record : device.history()) {
    if (add_launch(report, *record, convicted.contains(record->number))) explained.insert(record->number);
  }
  report.obstacles.insert(report.obstacles.end(), outcome.obstacles.begin(), outcome.obstacles.end());

  const bool has_faulty_launch = !report.findings.empty();
  const Judged* first_failed = nullptr;
  const Judged* first_unaccepted = nullptr;
  std::size_t listed[2] = {};
  for (const Judged& judged : ledger.comparisons) {
    const bool failed = judged.counts_as_failed(outcome);
    if (failed && first_failed == nullptr) first_failed = &judged;
    if (failed && first_unaccepted == nullptr && !judged.is_acceptable()) first_unaccepted = &judged;
    if (!judged.output || !explained.contains(judged.output->first)) judged.add_faults(report, has_faulty_launch);
    append(report.notes, judged.inquiry.guesses);
    append(report.notes, judged.inquiry.cleared);
    if (judged.inquiry.fp32) report.experiments.push_back(*judged.inquiry.fp32);
    if (!failed && !judged.passed && !judged.output) continue;
    if (!failed && !judged.passed && judged.result.comparison.mismatches > 0)
      report.notes.push_back(tolerated(judged.result));
    if (++listed[failed ? 1 : 0] > kMaxComparisonsOfAKind) continue;
    report.comparisons.push_back(judged.result);
    report.comparisons.back().growth = judged.inquiry.growth;
    if (failed && !judged.result.location) report.comparisons.back().location = outcome.location;
    if (!failed || !report.findings.empty()) report.comparisons.back().suspects.clear();
  }
  std::set<const ir::Graph*> graphs{nullptr};
  for (const auto& record : device.history()) {
    if (graphs.insert(record->launch.graph.get()).second) sort_into(report, caveats_of(*record));
  }
  const bool is_untraced = first_failed != nullptr ? !first_failed->output && first_failed->inquiry.findings.empty() &&
                                                         first_failed->inquiry.observed.empty()
                                                   : !outcome.passed && report.obstacles.empty();
  add_uncompared(ledger, report, is_untraced, first_failed != nullptr ? &first_failed->result.comparison : nullptr);
  if (report.findings.empty() && (first_failed != nullptr || is_untraced) && !device.history().empty()) {
    const LaunchRecord& last = *device.history().back();
    append(report.notes, overflows_in(last));
    if (last.launch.graph) append(report.notes, repairs_that_matter(last));
  }

  add_onlookers(report);
  consolidate(report);
  judge(report, outcome, first_unaccepted != nullptr ? &first_unaccepted->result : nullptr);
  return report;
}

}  // namespace tileprobe
