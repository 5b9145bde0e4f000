#include "diagnose/session.h"

#include <fmt/core.h>

#include <set>

#include "cause/root_cause.h"
#include "device/device.h"
#include "device/fault_findings.h"
#include "device/graph_launch.h"
#include "diagnose/arguments.h"
#include "diagnose/garbage.h"
#include "diagnose/golden.h"
#include "diagnose/graph/caveats.h"
#include "diagnose/graph/search.h"
#include "diagnose/nonfinite.h"
#include "diagnose/provenance.h"
#include "diagnose/suspects.h"
#include "diagnose/taped.h"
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
  for (const Finding& fault : record.faults) {
    if (!is_arguments_fault || fault.cause != Cause::out_of_bounds) report.findings.push_back(fault);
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
  const auto is_graph = [](const auto& record) { return record->launch.graph != nullptr; };
  std::vector<std::string> all{fmt::format("soc: {}", find_chip(device.options().soc).name)};
  if (device.history().empty() || !std::ranges::all_of(device.history(), is_graph))
    all.push_back(fmt::format("auto-sync: {}", auto_sync && device.options().auto_sync ? "on" : "off"));
  all.push_back(fmt::format("seed: {}", device.options().seed));
  all.insert(all.end(), device.assumptions().begin(), device.assumptions().end());
  return all;
}

/// That of the launch behind a comparison, or else of the last.
Dialect dialect_of(const std::optional<OutputMap>& map) {
  const auto& history = Device::instance().history();
  const LaunchRecord* record = map ? map->unwritten().record : history.empty() ? nullptr : history.back().get();
  return record != nullptr && record->launch.graph ? Dialect::pypto : Dialect::ascendc;
}

/// After any other fault the machine goes on as the repaired kernel would, so wrong numbers need a cause of their own.
bool spoils_results(const LaunchRecord& record) {
  return record.trace.ending != LaunchEnd::completed ||
         std::ranges::any_of(record.faults,
                             [](const Finding& fault) {
                               return fault.cause != Cause::missing_sync && fault.cause != Cause::queue_misuse &&
                                      fault.cause != Cause::buffer_capacity;
                             }) ||
         std::ranges::any_of(argument_mismatches(record), &Finding::confirmed);
}

/// Makes `actual` the side that a kernel had a part in, and gives its place among the outputs.
std::optional<OutputMap> orient(Observation& observation) {
  std::optional<OutputMap> map = OutputMap::find(observation.actual);
  if (map && !map->parts().empty()) return map;
  if (auto other = OutputMap::find(observation.golden); other && !other->parts().empty()) {
    std::swap(observation.actual, observation.golden);
    return other;
  }
  if (flow::Recording* recording = flow::recording(); recording != nullptr && observation.passed != true) {
    const auto is_launched = [&](const Tensor& array) {
      return comes_from_launch(recording->tape, recording->ids_of(array));
    };
    if (!is_launched(observation.actual) && is_launched(observation.golden))
      std::swap(observation.actual, observation.golden);
  }
  return map;
}

void add_onlookers(Report& report) {
  const Onlooker& onlooker = Device::instance().onlooker();
  append(report.notes, onlooker.notes());
  report.watched = onlooker.sightings();
  for (const auto& [line, core, tile] : onlooker.idle_watches()) {
    report.assumptions.push_back(
        fmt::format("nothing to watch at {}:{}: no op of a kernel ran there for tile {} of core {}", line.file,
                    line.line, tile, core));
  }
}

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

Finding tolerated(const ComparisonResult& result) {
  return {.cause = Cause::tolerance,
          .message = headline(result.comparison) + ", and the test lets that pass",
          .location = result.location,
          .label = "compares them"};
}

/// A rehearsal counts only if the test stopped in it, and so never made the launch itself.
std::int64_t count_launches(const Device& device) {
  return std::ranges::count_if(device.history(), [&](const auto& record) {
    return !is_rehearsal(record->launch) || record == device.history().back();
  });
}

}  // namespace

/// One comparison, and what it showed while its tensors were at hand.
struct Judged {
  ComparisonResult result;
  std::optional<bool> passed;
  bool is_final = false;
  std::size_t launches_before = Device::instance().history().size();
  std::optional<OutputKey> output;
  std::vector<Finding> findings;
  std::vector<Finding> births;  ///< Of NaNs and infinities, which an earlier fault may lie behind.
  Inquiry inquiry;

  [[nodiscard]] bool is_acceptable() const {
    return !inquiry.findings.empty() &&
           std::ranges::all_of(inquiry.findings, [](const Finding& each) { return cause::is_harmless(each.cause); });
  }

  void add_faults(Report& report, bool has_faulty_launch) const {
    append(report.findings, findings);
    // Beside a fault that the checks saw, an unproved one is likely its consequence.
    if (has_faulty_launch || !findings.empty()) {
      sort_into(report, with_evidence_of(births, inquiry.findings));
    } else {
      append(report.findings, with_evidence_of(births, inquiry.findings));
    }
    if (is_acceptable() || (inquiry.findings.empty() && !inquiry.shares_cause)) append(report.findings, births);
  }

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
  Listener listener;

  Judged& add(Observation observation) {
    std::optional<OutputMap> map = orient(observation);
    Judged judged{{compare(observation.actual, observation.golden, observation.tolerance), observation.location},
                  observation.passed,
                  observation.is_final};
    if (map && listener) listener(observation, *map, judged.result.comparison);
    Ranges wrong;
    if (judged.result.comparison.mismatches > 0 && observation.passed != true) {
      for_each_mismatch_run(observation.actual, observation.golden, observation.tolerance,
                            [&](std::int64_t begin, std::int64_t end) { wrong.push_back({begin, end}); });
    }
    if (!map) map = OutputMap::by_position(observation.actual, wrong);
    judged.result.suspects = suspects_of(
        judged.result.comparison, map ? std::span(kRuledOutByChecks) : std::span<const Cause>(), dialect_of(map));
    if (!follows_spoiled_launch(map)) judged.inquiry.open = wrong;
    if (map)
      explain(judged, {observation.actual, observation.golden, judged.result.comparison, *map, std::move(wrong)});
    if (flow::Recording* recording = flow::recording(); recording != nullptr && !judged.inquiry.open.empty()) {
      Sides sides{ids_on_tape(*recording, observation.actual, map), recording->ids_of(observation.golden)};
      if (!recording->tape.is_full() && comes_from_launch(recording->tape, sides.actual))
        judged.inquiry.sides = std::move(sides);
    }
    // A test may try a strict comparison first, and settle for a looser one.
    if (judged.passed == true && judged.output) {
      std::erase_if(comparisons, [&](const Judged& old) {
        return old.output == judged.output && old.passed == false && !old.is_final &&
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
    // A repair that mends everything leaves nothing else to explain.
    Ranges& open = judged.inquiry.open;
    if (auto repair = find_repair(evidence)) {
      open.clear();
      return judged.findings.push_back(std::move(*repair));
    }
    judged.findings = garbage_in(evidence, experiments);
    judged.births = nonfinite_in(evidence);
    open = subtract(open, evidence.explained);
    if (auto finding = unwritten_in(evidence)) {
      judged.findings.push_back(std::move(*finding));
      open = subtract(open, unwritten_elements(evidence));
    }
  }

  /// Among the launches that wrote the array, and those since the comparison before.
  [[nodiscard]] bool follows_spoiled_launch(const std::optional<OutputMap>& map) const {
    const auto& history = Device::instance().history();
    std::size_t first = 0;
    for (const Judged& earlier : comparisons) {
      if (earlier.launches_before < history.size()) first = earlier.launches_before;
    }
    return std::ranges::any_of(std::span(history).subspan(first),
                               [](const auto& each) { return spoils_results(*each); }) ||
           (map && std::ranges::any_of(map->parts(), [](const Output& part) { return spoils_results(*part.record); }));
  }

  std::vector<OpenFailure> open_failures(const TestOutcome& outcome) {
    std::vector<OpenFailure> open;
    for (Judged& judged : comparisons) {
      if (!judged.counts_as_failed(outcome) || judged.inquiry.open.empty()) continue;
      if (!judged.result.location) judged.result.location = outcome.location;
      open.push_back({&judged.result, &judged.inquiry});
    }
    return open;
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

void Session::set_listener(Listener listener) { state_->listener = std::move(listener); }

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
  Judged& judged = state_->add({pair->actual, pair->golden, tolerance, false});
  judged.result.golden_source = pair->source;
  judged.inquiry.is_tolerance_guessed = true;
}

void Session::compare_with_file(const std::string& output, const std::string& golden_file) {
  const GoldenPair pair = golden_from_file(output, golden_file);
  Judged& judged = state_->add({pair.actual, pair.golden, default_tolerance(pair.actual.dtype, pair.golden.dtype)});
  judged.passed = judged.result.comparison.mismatches == 0;
  judged.result.golden_source = pair.source;
}

bool Session::needs_recording(const TestOutcome& outcome) { return !state_->open_failures(outcome).empty(); }

Report Session::conclude(const TestOutcome& outcome) {
  if (flow::recording() != nullptr) inquire(flow::recording()->tape, state_->open_failures(outcome));
  const Device& device = Device::instance();
  Report report{.findings = device.host_findings(),
                .notes = device.host_notes(),
                .launches = count_launches(device),
                .assumptions = assumptions()};
  std::set<std::int32_t> explained;
  for (const auto& record : device.history()) {
    if (add_launch(report, *record)) explained.insert(record->number);
  }
  report.obstacles.insert(report.obstacles.end(), outcome.obstacles.begin(), outcome.obstacles.end());

  const bool has_faulty_launch = !report.findings.empty();
  const Judged* first_failed = nullptr;
  const Judged* first_unaccepted = nullptr;
  std::size_t listed[2] = {};
  for (const Judged& judged : state_->comparisons) {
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
    if (failed && !judged.result.location) report.comparisons.back().location = outcome.location;
    if (!failed || !report.findings.empty()) report.comparisons.back().suspects.clear();
  }
  std::set<const ir::Graph*> graphs{nullptr};
  for (const auto& record : device.history()) {
    if (graphs.insert(record->launch.graph.get()).second) sort_into(report, caveats_of(*record));
  }
  const bool is_untraced = first_failed != nullptr ? !first_failed->output && first_failed->inquiry.findings.empty()
                                                   : !outcome.passed && report.obstacles.empty();
  state_->add_uncompared(report, is_untraced, first_failed != nullptr ? &first_failed->result.comparison : nullptr);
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
