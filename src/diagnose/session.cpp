#include "diagnose/session.h"

#include <set>

#include "device/device.h"
#include "diagnose/garbage.h"
#include "diagnose/golden.h"
#include "diagnose/graph/caveats.h"
#include "diagnose/graph/search.h"
#include "diagnose/judged.h"
#include "diagnose/launches.h"
#include "diagnose/nonfinite.h"
#include "diagnose/provenance.h"
#include "diagnose/retrial/retrial.h"
#include "diagnose/spectator.h"
#include "diagnose/suspects.h"
#include "diagnose/unwritten.h"
#include "diagnose/verdict.h"
#include "numeric/cast.h"
#include "tensor/layout.h"

namespace tileprobe {
namespace {

constexpr std::size_t kMaxComparisonsOfAKind = 100;
constexpr std::size_t kMaxUncomparedOutputs = 8;
// Poison is 1e10 or more in fp32 and bf16.
constexpr double kPoisonedError = 1e8;

// These would have been findings, once the output is traced to a launch.
constexpr Cause kRuledOutByChecks[] = {Cause::missing_sync,     Cause::core_overlap, Cause::uninitialized,
                                       Cause::unwritten_output, Cause::misaligned,   Cause::stale_binary};

OutputKey key_of(const Output& output) { return {output.record->number, output.region}; }

/// That of the launch behind a comparison, or else of the last.
Dialect dialect_of(const std::optional<OutputMap>& map) {
  const auto& history = Device::instance().history();
  const LaunchRecord* record = map ? map->unwritten().record : history.empty() ? nullptr : history.back().get();
  return record != nullptr && record->launch.graph ? Dialect::pypto : Dialect::ascendc;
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

Tensor array_of(const flow::Tape& tape, const flow::Ids& ids) {
  const std::vector<double> values = tape.values(ids);
  Tensor array = allocate(tape.event_of(ids.at(0)).recipe.dtype, {ids.size()});
  cast(array.dtype, mutable_data(array), DType::f64, values.data(), values.size());
  return array;
}

/// A test may widen an output before it compares.
DType type_as_launched(const flow::Tape& tape, flow::Id id) {
  const DType own = tape.event_of(id).recipe.dtype;
  for (const flow::Event* event = nullptr; id != flow::kUnknown; id = event->operands[0].at(id - event->first)) {
    event = &tape.event_of(id);
    if (event->role == flow::Role::result && is_float(own) && is_float(event->recipe.dtype))
      return coarser(own, event->recipe.dtype);
    if (event->recipe.kind != flow::Kind::move && event->recipe.kind != flow::Kind::cast) break;
  }
  return own;
}

Finding tolerated(const ComparisonResult& result) {
  return {.cause = Cause::tolerance,
          .message = headline(result.comparison) + ", and the test lets that pass",
          .location = result.location,
          .label = "compares them"};
}

}  // namespace

struct Session::State {
  std::vector<Judged> comparisons;
  std::set<OutputKey> compared;
  GarbageExperiments experiments;
  Listener listener;
  bool lacks_golden = false;  ///< The test failed after a launch, and no variable held one.

  Judged& add(Observation observation, std::optional<Sides> known = {}) {
    std::optional<OutputMap> map = orient(observation);
    Judged judged{{compare(observation.actual, observation.golden, observation.tolerance), observation.location},
                  observation.passed,
                  observation.is_final,
                  Device::instance().history().size()};
    if (map && listener) listener(observation, *map, judged.result.comparison);
    if (spectator())
      spectator()({observation.actual, observation.golden, judged.result.comparison, map ? &*map : nullptr});
    Ranges wrong;
    if (judged.result.comparison.mismatches > 0 && observation.passed != true) {
      for_each_mismatch_run(observation.actual, observation.golden, observation.tolerance,
                            [&](std::int64_t begin, std::int64_t end) { wrong.push_back({begin, end}); });
    }
    if (!map) map = OutputMap::by_position(observation.actual, wrong);
    judged.result.suspects = suspects_of(
        judged.result.comparison, map ? std::span(kRuledOutByChecks) : std::span<const Cause>(), dialect_of(map));
    if (spoiled_launches(map).empty()) judged.inquiry.open = wrong;
    judged.inquiry.wrong = wrong;
    if (map)
      explain(judged, {observation.actual, observation.golden, judged.result.comparison, *map, std::move(wrong)});
    judged.inquiry.doubts_checks = doubts_checks(judged.inquiry, map);
    if (flow::Recording* recording = flow::recording(); recording != nullptr && judged.inquiry.needs_tape()) {
      Sides sides =
          known ? *known
                : Sides{ids_on_tape(*recording, observation.actual, map), recording->ids_of(observation.golden)};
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
      judged.inquiry.wrong.clear();
      return judged.inquiry.observed.push_back(std::move(*repair));
    }
    judged.inquiry.observed = garbage_in(evidence, experiments);
    judged.births = nonfinite_in(evidence);
    open = subtract(open, evidence.explained);
    if (auto finding = unwritten_in(evidence)) {
      judged.inquiry.observed.push_back(std::move(*finding));
      open = subtract(open, unwritten_elements(evidence));
    }
  }

  /// Among the launches that wrote the array, and those since the comparison before.
  [[nodiscard]] std::vector<const LaunchRecord*> spoiled_launches(const std::optional<OutputMap>& map) const {
    const auto& history = Device::instance().history();
    std::size_t first = 0;
    for (const Judged& earlier : comparisons) {
      if (earlier.launches_before < history.size()) first = earlier.launches_before;
    }
    std::vector<const LaunchRecord*> launches;
    for (const auto& record : std::span(history).subspan(first)) launches.push_back(record.get());
    if (map) {
      for (const Output& part : map->parts()) launches.push_back(part.record);
    }
    std::erase_if(launches, [](const LaunchRecord* record) { return !spoils_results(*record); });
    return launches;
  }

  /// Whether all that the checks say of some wrong elements may be a mere consequence.
  [[nodiscard]] bool doubts_checks(const Inquiry& inquiry, const std::optional<OutputMap>& map) const {
    if (inquiry.wrong.empty()) return false;
    std::vector<Finding> seen = inquiry.observed;
    for (const LaunchRecord* record : spoiled_launches(map)) {
      if (record->trace.ending != LaunchEnd::completed) return false;
      append(seen, record->faults);
    }
    return std::ranges::any_of(seen, may_be_consequence);
  }

  std::vector<OpenFailure> open_failures(const TestOutcome& outcome) {
    std::vector<OpenFailure> open;
    for (Judged& judged : comparisons) {
      if (!judged.counts_as_failed(outcome) || !judged.inquiry.needs_tape()) continue;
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
  std::optional<GoldenPair> pair = likeliest_golden(candidates);
  const flow::Recording* recording = flow::recording();
  const std::optional<Sides> sides = !pair && recording != nullptr ? compared_by_hand(recording->tape) : std::nullopt;
  if (sides) {
    pair = {array_of(recording->tape, sides->actual), array_of(recording->tape, sides->golden), kGoldenFromTape};
  }
  state_->lacks_golden |= !pair;
  if (!pair) return;
  Tolerance tolerance = default_tolerance(
      sides ? type_as_launched(recording->tape, sides->actual.at(0)) : pair->actual.dtype, pair->golden.dtype);
  // The test did fail, so if this tolerance passes, the test's is tighter.
  if (compare(pair->actual, pair->golden, tolerance).mismatches == 0) tolerance = {};
  Judged& judged = state_->add({pair->actual, pair->golden, tolerance, false}, sides);
  judged.result.golden_source = pair->source;
  judged.inquiry.is_tolerance_guessed = true;
}

void Session::compare_with_file(const std::string& output, const std::string& golden_file) {
  const GoldenPair pair = golden_from_file(output, golden_file);
  Judged& judged = state_->add({pair.actual, pair.golden, default_tolerance(pair.actual.dtype, pair.golden.dtype)});
  judged.passed = judged.result.comparison.mismatches == 0;
  judged.result.golden_source = pair.source;
}

bool Session::needs_recording(const TestOutcome& outcome) {
  return !state_->open_failures(outcome).empty() ||
         (state_->lacks_golden && !outcome.passed && state_->spoiled_launches({}).empty());
}

Report Session::conclude(const TestOutcome& outcome) {
  if (flow::recording() != nullptr) inquire(flow::recording()->tape, state_->open_failures(outcome));
  const Device& device = Device::instance();
  Report report{.findings = device.host_findings(),
                .notes = device.host_notes(),
                .launches = count_launches(),
                .assumptions = assumptions_of_run()};
  std::set<std::int32_t> convicted, explained;
  for (const Judged& judged : state_->comparisons)
    convicted.insert(judged.inquiry.convicted.begin(), judged.inquiry.convicted.end());
  for (const auto& record : device.history()) {
    if (add_launch(report, *record, convicted.contains(record->number))) explained.insert(record->number);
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
