#include "diagnose/ledger.h"

#include "device/device.h"
#include "diagnose/graph/search.h"
#include "diagnose/launches.h"
#include "diagnose/nonfinite.h"
#include "diagnose/provenance.h"
#include "diagnose/retrial/retrial.h"
#include "diagnose/spectator.h"
#include "diagnose/suspects.h"
#include "diagnose/unwritten.h"

namespace tileprobe {
namespace {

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

}  // namespace

Judged& Ledger::add(Observation observation, std::optional<Sides> known) {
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
  judged.result.suspects = suspects_of(judged.result.comparison,
                                       map ? std::span(kRuledOutByChecks) : std::span<const Cause>(), dialect_of(map));
  if (spoiled_launches(map).empty()) judged.inquiry.open = wrong;
  judged.inquiry.wrong = wrong;
  if (map) explain(judged, {observation.actual, observation.golden, judged.result.comparison, *map, std::move(wrong)});
  judged.inquiry.doubts_checks = doubts_checks(judged.inquiry, map);
  if (flow::Recording* recording = flow::recording(); recording != nullptr && judged.inquiry.needs_tape()) {
    Sides sides =
        known ? *known : Sides{ids_on_tape(*recording, observation.actual, map), recording->ids_of(observation.golden)};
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

bool Ledger::has_compared(const Output& output) const { return compared_.contains(key_of(output)); }

void Ledger::explain(Judged& judged, Compared evidence) {
  judged.result.comparison.name = evidence.map.unwritten().tensor().name;
  judged.output = key_of(evidence.map.unwritten());
  for (const Output& part : evidence.map.parts()) compared_.insert(key_of(part));
  judged.result.provenance = provenance_of(evidence);
  // A repair that mends everything leaves nothing else to explain.
  Ranges& open = judged.inquiry.open;
  if (auto repair = seeks_repairs ? find_repair(evidence) : std::nullopt) {
    has_repaired = true;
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

std::vector<const LaunchRecord*> Ledger::spoiled_launches(const std::optional<OutputMap>& map) const {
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

bool Ledger::doubts_checks(const Inquiry& inquiry, const std::optional<OutputMap>& map) const {
  if (inquiry.wrong.empty()) return false;
  std::vector<Finding> seen = inquiry.observed;
  for (const LaunchRecord* record : spoiled_launches(map)) {
    if (record->trace.ending != LaunchEnd::completed) return false;
    append(seen, record->faults);
  }
  return std::ranges::any_of(seen, may_be_consequence);
}

std::vector<OpenFailure> Ledger::open_failures(const TestOutcome& outcome) {
  std::vector<OpenFailure> open;
  for (Judged& judged : comparisons) {
    if (!judged.counts_as_failed(outcome) || !judged.inquiry.needs_tape()) continue;
    if (!judged.result.location) judged.result.location = outcome.location;
    open.push_back({&judged.result, &judged.inquiry});
  }
  return open;
}

}  // namespace tileprobe
