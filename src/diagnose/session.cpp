#include "diagnose/session.h"

#include <fmt/core.h>

#include <set>

#include "ascendc/device.h"
#include "ascendc/fault_findings.h"
#include "diagnose/arguments.h"
#include "diagnose/garbage.h"
#include "diagnose/golden.h"
#include "diagnose/nonfinite.h"
#include "diagnose/provenance.h"
#include "diagnose/suspects.h"
#include "diagnose/unwritten.h"
#include "diagnose/verdict.h"

namespace tileprobe {
namespace {

constexpr std::size_t kMaxComparisonsOfAKind = 100;
constexpr std::size_t kMaxUncomparedOutputs = 8;
// A verifier that lets more than this share through has more likely failed without saying so in its exit status.
constexpr double kLargestToleratedShare = 0.05;
// Poison is 1e10 or more in fp32 and bf16.
constexpr double kPoisonedError = 1e8;

// These would have been findings, once the output is traced to a launch.
constexpr Cause kRuledOutByChecks[] = {Cause::missing_sync,     Cause::core_overlap, Cause::uninitialized,
                                       Cause::unwritten_output, Cause::misaligned,   Cause::stale_binary};

using OutputKey = std::pair<std::int32_t, std::size_t>;
OutputKey key_of(const Output& output) { return {output.record->number, output.region}; }

void append(std::vector<Finding>& findings, std::vector<Finding> more) {
  findings.insert(findings.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

/// What is confirmed is a finding, and the rest are notes.
void sort_into(Report& report, std::vector<Finding> found) {
  for (Finding& finding : found) (finding.confirmed ? report.findings : report.notes).push_back(std::move(finding));
}

/// Returns whether a wrong argument accounts for whatever else went wrong in the launch.
bool add_launch(Report& report, const LaunchRecord& record) {
  const std::vector<Finding> mismatches = argument_mismatches(record);
  const bool is_arguments_fault = std::ranges::any_of(mismatches, &Finding::confirmed);
  sort_into(report, mismatches);
  for (Finding& fault : faults_of(record)) {
    if (!is_arguments_fault || fault.cause != Cause::out_of_bounds) report.findings.push_back(std::move(fault));
  }
  append(report.notes, notes_of(record));
  if (const auto obstacle = obstacle_of(record))
    report.obstacles.push_back({obstacle->kind, obstacle->message, obstacle->location});
  return is_arguments_fault;
}

std::vector<std::string> assumptions() {
  const Device& device = Device::instance();
  const bool auto_sync =
      std::ranges::all_of(device.history(), [](const auto& record) { return record->options.auto_sync; });
  std::vector<std::string> all{fmt::format("soc: {}", find_chip(device.options().soc).name),
                               fmt::format("auto-sync: {}", auto_sync && device.options().auto_sync ? "on" : "off"),
                               fmt::format("seed: {}", device.options().seed)};
  all.insert(all.end(), device.assumptions().begin(), device.assumptions().end());
  return all;
}

Finding tolerated(const ComparisonResult& result) {
  return {.cause = Cause::tolerance,
          .message = headline(result.comparison) + ", and the test lets that pass",
          .location = result.location,
          .label = "compares them"};
}

}  // namespace

/// One comparison, and what it showed while its tensors were at hand.
struct Judged {
  ComparisonResult result;
  std::optional<bool> passed;
  std::size_t launches_before = Device::instance().history().size();
  std::optional<OutputKey> output;
  std::vector<Finding> findings;

  [[nodiscard]] bool counts_as_failed(const TestOutcome& outcome) const {
    const Comparison& comparison = result.comparison;
    if (passed) return !*passed;
    if (!outcome.passed) return comparison.mismatches > 0;
    return output &&
           static_cast<double>(comparison.mismatches) > kLargestToleratedShare * static_cast<double>(comparison.count);
  }
};

struct Session::State {
  std::vector<Judged> comparisons;
  std::set<OutputKey> compared;
  GarbageExperiments experiments;

  Judged& add(Observation observation) {
    std::optional<OutputMap> map = OutputMap::find(observation.actual);
    if (!map || map->parts().empty()) {
      auto other = OutputMap::find(observation.golden);
      if (other && !other->parts().empty()) {
        std::swap(observation.actual, observation.golden);
        map = std::move(other);
      }
    }
    Judged judged{{compare(observation.actual, observation.golden, observation.tolerance), observation.location},
                  observation.passed};
    Ranges wrong;
    if (judged.result.comparison.mismatches > 0 && observation.passed != true) {
      for_each_mismatch_run(observation.actual, observation.golden, observation.tolerance,
                            [&](std::int64_t begin, std::int64_t end) { wrong.push_back({begin, end}); });
    }
    if (!map) map = OutputMap::by_position(observation.actual, wrong);
    judged.result.suspects =
        suspects_of(judged.result.comparison, map ? std::span(kRuledOutByChecks) : std::span<const Cause>());
    if (map)
      explain(judged, {observation.actual, observation.golden, judged.result.comparison, *map, std::move(wrong)});
    // A test may try a strict comparison first, and settle for a looser one.
    if (judged.passed == true && judged.output) {
      std::erase_if(comparisons, [&](const Judged& old) {
        return old.output == judged.output && old.passed == false &&
               old.result.comparison.count == judged.result.comparison.count;
      });
    }
    return comparisons.emplace_back(std::move(judged));
  }

  void explain(Judged& judged, Compared evidence) {
    judged.result.comparison.name = evidence.map.unwritten().tensor().name;
    judged.output = key_of(evidence.map.unwritten());
    for (const Output& part : evidence.map.parts()) compared.insert(key_of(part));
    judged.result.provenance = provenance_of(evidence);
    judged.findings = garbage_in(evidence, experiments);
    append(judged.findings, nonfinite_in(evidence));
    if (auto finding = unwritten_in(evidence)) judged.findings.push_back(std::move(*finding));
  }

  /// Outputs that the test post-processed, or judged where we could not see.
  void add_uncompared(Report& report, bool has_failure, const Comparison* failed) {
    const bool shows_poison = failed != nullptr && failed->max_abs > kPoisonedError;
    std::size_t seen = 0;
    for (const Output& output : recent_outputs()) {
      if (compared.contains(key_of(output)) || output.trace().stores.empty() || ++seen > kMaxUncomparedOutputs)
        continue;
      const bool is_result = has_failure && output.record == Device::instance().history().back().get();
      sort_into(report, garbage_in(output, is_result, experiments));
      if (auto finding = is_result ? unwritten_in(output, shows_poison) : std::nullopt)
        sort_into(report, {std::move(*finding)});
      sort_into(report, nonfinite_in(output, is_result, failed));
    }
  }
};

Session::Session() : state_(std::make_unique<State>()) {}
Session::~Session() = default;

void Session::observe(const Observation& observation) {
  const auto is_constant = [](const Tensor& tensor) {
    return tensor.count() > 1 && std::ranges::all_of(tensor.strides, [](std::int64_t stride) { return stride == 0; });
  };
  // A mask such as isclose(y, 0) is no verdict on a result.
  if (!observation.passed && is_constant(observation.golden)) return;
  state_->add(observation);
}

void Session::seek_golden(const std::vector<NamedTensor>& candidates) {
  const std::vector<Output> outputs = recent_outputs();
  const auto is_compared = [&](const Output& output) {
    return output.record != outputs.front().record || output.trace().written.empty() ||
           state_->compared.contains(key_of(output));
  };
  const std::size_t launches = Device::instance().history().size();
  bool has_compared = false;
  // Only what came after the last launch counts, and not the earlier tests of a suite.
  for (const Judged& judged : state_->comparisons) {
    if (judged.launches_before == launches && judged.counts_as_failed({.passed = false})) return;
    has_compared |= judged.launches_before == launches;
  }
  if (outputs.empty() || (has_compared && std::ranges::all_of(outputs, is_compared))) return;
  const auto pair = likeliest_golden(candidates);
  if (!pair) return;
  Tolerance tolerance = default_tolerance(pair->actual.dtype, pair->golden.dtype);
  // The test did fail, so if this tolerance passes, the test's is tighter.
  if (compare(pair->actual, pair->golden, tolerance).mismatches == 0) tolerance = {};
  state_->add({pair->actual, pair->golden, tolerance, false}).result.golden_source = pair->source;
}

void Session::compare_with_file(const std::string& output, const std::string& golden_file) {
  const GoldenPair pair = golden_from_file(output, golden_file);
  Judged& judged = state_->add({pair.actual, pair.golden, default_tolerance(pair.actual.dtype, pair.golden.dtype)});
  judged.passed = judged.result.comparison.mismatches == 0;
  judged.result.golden_source = pair.source;
}

Report Session::conclude(const TestOutcome& outcome) {
  const Device& device = Device::instance();
  Report report{.findings = device.host_findings(),
                .notes = device.host_notes(),
                .launches = std::ssize(device.history()),
                .assumptions = assumptions()};
  std::set<std::int32_t> explained;
  for (const auto& record : device.history()) {
    if (add_launch(report, *record)) explained.insert(record->number);
  }
  report.obstacles.insert(report.obstacles.end(), outcome.obstacles.begin(), outcome.obstacles.end());

  const Judged* first_failed = nullptr;
  std::size_t listed[2] = {};
  for (const Judged& judged : state_->comparisons) {
    const bool failed = judged.counts_as_failed(outcome);
    if (failed && first_failed == nullptr) first_failed = &judged;
    if (!judged.output || !explained.contains(judged.output->first)) append(report.findings, judged.findings);
    if (!failed && !judged.passed && !judged.output) continue;
    if (!failed && !judged.passed && judged.result.comparison.mismatches > 0)
      report.notes.push_back(tolerated(judged.result));
    if (++listed[failed ? 1 : 0] > kMaxComparisonsOfAKind) continue;
    report.comparisons.push_back(judged.result);
    if (failed && !judged.result.location) report.comparisons.back().location = outcome.location;
    if (!failed || !report.findings.empty()) report.comparisons.back().suspects.clear();
  }
  const bool is_untraced =
      first_failed != nullptr ? !first_failed->output : !outcome.passed && report.obstacles.empty();
  state_->add_uncompared(report, is_untraced, first_failed != nullptr ? &first_failed->result.comparison : nullptr);
  if (report.findings.empty() && (first_failed != nullptr || is_untraced) && !device.history().empty())
    append(report.notes, overflows_in(*device.history().back()));

  consolidate(report);
  judge(report, outcome, first_failed != nullptr ? &first_failed->result : nullptr);
  return report;
}

}  // namespace tileprobe
